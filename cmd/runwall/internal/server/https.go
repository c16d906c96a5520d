//go:build linux

package server

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/spf13/pflag"
)

// certificateLife is how long a certificate is served before its files are read again.
const certificateLife = 2 * time.Second

// https is a second address, with TLS. The plain one stays, for commands on this machine and for probes.
type https struct {
	address, certificate, key string

	mu     sync.Mutex
	pair   *tls.Certificate // guarded by mu
	readAt time.Time        // guarded by mu
}

func (h *https) flags(flags *pflag.FlagSet) {
	flags.StringVar(&h.address, "https", "", "also listen with TLS on this `ADDRESS`, such as :443")
	flags.StringVar(&h.certificate, "https-cert", "", "the PEM `FILE` of the certificate for --https, with its chain; a renewed one needs no restart")
	flags.StringVar(&h.key, "https-key", "", "the `FILE` of the key to --https-cert")
}

// listen returns nil if no TLS was asked for.
func (h *https) listen(publicURL string, log *slog.Logger) (_ net.Listener, err error) {
	switch {
	case h.address+h.certificate+h.key == "":
		return nil, nil
	case h.address == "" || h.certificate == "" || h.key == "":
		return nil, errors.New("--https, --https-cert and --https-key go together")
	case !strings.HasPrefix(publicURL, "https://"):
		return nil, errors.New("--https needs a --public-url with the certificate's name, such as https://runwall.example.com")
	}
	if h.pair, err = loadKeyPair(h.certificate, h.key); err != nil {
		return nil, fmt.Errorf("--https-cert and --https-key: %w", err)
	}
	listener, err := tls.Listen("tcp", h.address, &tls.Config{
		MinVersion:     tls.VersionTLS12,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return h.current(log), nil },
	})
	if err != nil {
		return nil, fmt.Errorf("--https: %w", err)
	}
	return listener, nil
}

// current keeps the last good certificate while its files are unreadable or disagree, as in the middle of a renewal.
func (h *https) current(log *slog.Logger) *tls.Certificate {
	h.mu.Lock()
	defer h.mu.Unlock()
	if time.Since(h.readAt) > certificateLife {
		h.readAt = time.Now()
		if pair, err := loadKeyPair(h.certificate, h.key); err == nil {
			h.pair = pair
		} else {
			log.Warn("the certificate for --https cannot be read, so the earlier one is served", "error", err)
		}
	}
	return h.pair
}
