package egress

import _ "embed" // for NodePreload

// Files that every image has.
const (
	// RootsPath holds the certificate authorities that the image or the runner's machine trusts.
	RootsPath = "/etc/ssl/certs/ca-certificates.crt"
	// NodePreloadPath holds NodePreload.
	NodePreloadPath = "/etc/runwall/node-proxy.cjs"
)

// NodePreload makes Node's fetch use the proxy. Node's own switch for that is missing before
// version 22.21.
//
//go:embed node-proxy.cjs
var NodePreload string

// Env returns the variables that send programs to the proxy at HOST:PORT, and have them trust what the runner does.
func Env(proxyAddr string) []string {
	url := "http://" + proxyAddr
	return []string{
		"HTTP_PROXY=" + url, "http_proxy=" + url,
		"HTTPS_PROXY=" + url, "https_proxy=" + url,
		"NO_PROXY=", "no_proxy=",
		"NODE_OPTIONS=--require=" + NodePreloadPath,
		"SSL_CERT_FILE=" + RootsPath, "NODE_EXTRA_CA_CERTS=" + RootsPath, "PIP_CERT=" + RootsPath,
	}
}
