package schemas

import "time"

// MaxSecretSize bounds a secret's value.
const MaxSecretSize = 64 * KiB

// Secret is all that is ever shown of a stored secret.
type Secret struct {
	Name  string    `json:"name"`
	SetBy string    `json:"set_by"`
	SetAt time.Time `json:"set_at"`
}

// SecretValue is the request that stores a secret.
type SecretValue struct {
	Value string `json:"value"`
}
