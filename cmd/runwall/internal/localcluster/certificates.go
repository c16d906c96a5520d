//go:build linux

package localcluster

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"time"
)

// The files of the cluster's authority, and of the one certificate that its members share.
const (
	authorityFile   = "ca.pem"
	certificateFile = "member.pem"
	keyFile         = "member.key"
)

func (c *Cluster) issueCertificates() error {
	authorityKey, authorityErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	key, keyErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err := errors.Join(authorityErr, keyErr); err != nil {
		return err
	}
	from, until := time.Now().Add(-time.Hour), time.Now().AddDate(1, 0, 0)
	authority := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Runwall's local cluster"}, NotBefore: from, NotAfter: until,
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	member := &x509.Certificate{
		Subject: pkix.Name{CommonName: "member"}, NotBefore: from, NotAfter: until, IPAddresses: []net.IP{net.ParseIP(loopback)},
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	save := func(name, kind string) func([]byte, error) error {
		return func(data []byte, err error) error {
			return errors.Join(err, os.WriteFile(c.Path(name), pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: data}), 0o600))
		}
	}
	return errors.Join(
		save(authorityFile, "CERTIFICATE")(x509.CreateCertificate(rand.Reader, authority, authority, authorityKey.Public(), authorityKey)),
		save(certificateFile, "CERTIFICATE")(x509.CreateCertificate(rand.Reader, member, authority, key.Public(), authorityKey)),
		save(keyFile, "PRIVATE KEY")(x509.MarshalPKCS8PrivateKey(key)),
	)
}

// mutualTLS serves a member as a server and as a client.
func (c *Cluster) mutualTLS() (*tls.Config, error) {
	pair, pairErr := tls.LoadX509KeyPair(c.Path(certificateFile), c.Path(keyFile))
	authority, err := os.ReadFile(c.Path(authorityFile))
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM(authority)
	return &tls.Config{
		Certificates: []tls.Certificate{pair}, RootCAs: trusted, ClientCAs: trusted, ClientAuth: tls.RequireAndVerifyClientCert,
	}, errors.Join(pairErr, err)
}
