//go:build !linux || 386

package socket

import "net"

// Direct returns conn: only Linux has a cheaper way to read and write.
func Direct(conn net.Conn) net.Conn { return conn }
