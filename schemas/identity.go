package schemas

import "time"

// Me is who the caller is, and what the dashboard must know of the server.
type Me struct {
	Caller
	// LiveCap is the most runs that one stream may carry.
	LiveCap int `json:"live_cap"`
}

// User is a member of a tenant.
type User struct {
	Name      string    `json:"name"`
	Role      Role      `json:"role"`
	Operator  bool      `json:"operator"`
	CreatedAt time.Time `json:"created_at"`
}

// Token describes an API token. Only its hash is stored.
type Token struct {
	ID         string    `json:"id"`
	Name       string    `json:"name"`
	User       string    `json:"user"`
	Role       Role      `json:"role"`
	ReportOnly bool      `json:"report_only"`
	CreatedAt  time.Time `json:"created_at"`
}

// NewToken is a token as it is shown once, when it is made.
type NewToken struct {
	Token
	// Secret is what follows "Bearer".
	Secret string `json:"token"`
}

// TokenRequest asks for a token.
type TokenRequest struct {
	Name string `json:"name,omitzero"`
	// Role may not have more rights than the caller's. A report-only token needs none.
	Role       Role `json:"role,omitzero"`
	ReportOnly bool `json:"report_only,omitzero"`
}

// UserRequest asks for a new member.
type UserRequest struct {
	Name string `json:"name"`
	Role Role   `json:"role"`
}

// TenantRequest asks for a new tenant.
type TenantRequest struct {
	Name TenantID `json:"name"`
}

// SignInLink signs one browser in, once.
type SignInLink struct {
	URL       string    `json:"url"`
	ExpiresAt time.Time `json:"expires_at"`
}
