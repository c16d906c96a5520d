// Package socket makes Unix sockets in folders of any depth.
package socket

import (
	"fmt"
	"net"
	"os"
)

// Listen makes a socket in a folder, in place of any of that name. Its file outlasts the listener.
func Listen(network, folder, name string) (*net.UnixListener, error) {
	dir, err := os.Open(folder)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	// A socket's address holds about 100 bytes, so it is named by way of its folder's descriptor.
	path := fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), name)
	_ = os.Remove(path) // an earlier runner's, if there is one
	listener, err := net.ListenUnix(network, &net.UnixAddr{Name: path})
	if err != nil {
		return nil, fmt.Errorf("listen on %s: %w", name, err)
	}
	listener.SetUnlinkOnClose(false)
	return listener, nil
}
