package redis

import (
	"sync/atomic"
	"time"

	goredis "github.com/redis/go-redis/v9"
)

// Connection is a client whose settings a reload can replace. It is safe for concurrent use.
type Connection struct {
	// Timeout is how long a command may take, whatever later settings say.
	Timeout time.Duration

	client atomic.Pointer[goredis.UniversalClient]
}

// Open returns a connection, which connects on first use.
func (r Options) Open() (*Connection, error) {
	c := &Connection{Timeout: r.Timeout}
	return c, c.Reconnect(r)
}

// Reconnect sends later commands with new settings, such as a new password.
func (c *Connection) Reconnect(options Options) error {
	client, err := options.Client()
	if err != nil {
		return err
	}
	if old := c.client.Swap(&client); old != nil {
		time.AfterFunc(2*c.Timeout, func() { _ = (*old).Close() })
	}
	return nil
}

// Client returns the client to use now.
func (c *Connection) Client() goredis.UniversalClient { return *c.client.Load() }

// Close releases the connections.
func (c *Connection) Close() error { return c.Client().Close() }
