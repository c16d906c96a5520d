package link

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"math/big"
	"net"
	"os"
	"time"
)

// Transport is how both ends connect. Its connections have a CloseWrite method.
type Transport interface {
	Listen(address string) (net.Listener, error)
	Dial(ctx context.Context, address string) (net.Conn, error)
}

// Sockets is the Transport of one machine. An address is the name of a socket in the open folder.
func Sockets(dir *os.File) Transport { return sockets{dir} }

type sockets struct{ dir *os.File }

// path is short, however deep the folder lies: that of a socket has at most 107 bytes.
func (s sockets) path(name string) string {
	return fmt.Sprintf("/proc/self/fd/%d/%s", s.dir.Fd(), name)
}

func (s sockets) Listen(name string) (net.Listener, error) {
	if err := os.Remove(s.path(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return net.Listen("unix", s.path(name))
}

func (s sockets) Dial(ctx context.Context, name string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "unix", s.path(name))
}

// peerName is the name in the certificate of either end.
const peerName = "link.runwall.internal"

// MutualTLS is the Transport of many machines. Each end makes the same certificate from the
// installation's secret, and trusts no other, so there is none to issue or to renew.
func MutualTLS(secret [ed25519.SeedSize]byte) (Transport, error) {
	key := ed25519.NewKeyFromSeed(secret[:])
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), DNSNames: []string{peerName},
		NotBefore: time.Unix(0, 0), NotAfter: time.Date(9999, time.December, 31, 23, 59, 59, 0, time.UTC),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	encoded, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	certificate, err := x509.ParseCertificate(encoded)
	if err != nil {
		return nil, err
	}
	trusted := x509.NewCertPool()
	trusted.AddCert(certificate)
	return mutualTLS{&tls.Config{
		MinVersion: tls.VersionTLS13, ServerName: peerName, RootCAs: trusted,
		ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: trusted,
		Certificates: []tls.Certificate{{Certificate: [][]byte{encoded}, PrivateKey: key}},
	}}, nil
}

type mutualTLS struct{ config *tls.Config }

func (m mutualTLS) Listen(address string) (net.Listener, error) {
	return tls.Listen("tcp", address, m.config)
}

func (m mutualTLS) Dial(ctx context.Context, address string) (net.Conn, error) {
	return (&tls.Dialer{Config: m.config}).DialContext(ctx, "tcp", address)
}
