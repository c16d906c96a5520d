//go:build linux

package localcluster

import (
	"crypto/rand"
	"fmt"
	"os"
	"strings"
)

const natsServers = 3

const natsConfig = `server_name: %[1]q
listen: %[2]q
http: %[3]q
max_payload: 8MB
jetstream { store_dir: %[4]q, sync_interval: "1s" }
tls { %[5]s }
authorization { timeout: 20, users: [%[6]s] }
cluster {
  name: runwall
  listen: %[7]q
  routes: [%[8]s]
  authorization { timeout: 20, user: route, password: %[9]q }
  tls { %[5]s }
}
`

// addNATS returns the servers' URLs for each of the users.
func (c *Cluster) addNATS(users []string) (map[string]string, error) {
	routePassword := rand.Text()
	var clients, peers, routes, accounts []string
	for i := range natsServers {
		clients, peers = append(clients, c.ports.address()), append(peers, c.ports.address())
		routes = append(routes, fmt.Sprintf(`"nats://route:%s@%s"`, routePassword, peers[i]))
	}
	urls := map[string]string{}
	for _, user := range users {
		password := rand.Text()
		accounts = append(accounts, fmt.Sprintf("{user: %q, password: %q}", user, password))
		start := fmt.Sprintf("tls://%s:%s@", user, password)
		urls[user] = start + strings.Join(clients, ","+start)
	}
	secure := fmt.Sprintf("ca_file: %q, cert_file: %q, key_file: %q, verify: true, timeout: 20", c.Path(authorityFile), c.Path(certificateFile), c.Path(keyFile))
	for i := range natsServers {
		name := fmt.Sprint("nats-", i+1)
		p := c.add(name, c.NATS, "--config", c.Path(name+".conf"))
		p.ready = answers("http://" + p.Address + "/healthz")
		config := fmt.Appendf(nil, natsConfig,
			name, clients[i], p.Address, c.Path(name), secure, strings.Join(accounts, ", "), peers[i], strings.Join(routes, ", "), routePassword)
		if err := os.WriteFile(c.Path(name+".conf"), config, 0o600); err != nil {
			return nil, err
		}
	}
	return urls, nil
}
