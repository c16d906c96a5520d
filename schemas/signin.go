package schemas

// SignInProvider is an OpenID Connect provider through which people can sign in.
type SignInProvider struct {
	Name string `json:"name"`
	// URL begins a sign-in. Its parameter next names the page to come back to.
	URL string `json:"url"`
}
