// Package redis is the one place that knows how to connect to Redis.
package redis

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/hookbus/hookbus/bridge/internal/mistake"
	"github.com/hookbus/hookbus/bridge/internal/secret"
	"github.com/hookbus/hookbus/bridge/internal/tlsconfig"
)

// Options says how to reach a server, a Sentinel group or a Cluster.
type Options struct {
	// URL is redis:// or rediss://. With Sentinel or Cluster, its host is not used.
	URL secret.Value `mapstructure:"url"`
	// Username and Password replace those in the URL.
	Username secret.Value     `mapstructure:"username"`
	Password secret.Value     `mapstructure:"password"`
	TLS      tlsconfig.Client `mapstructure:"tls"`
	// Timeout is how long a command may take before Redis counts as down.
	Timeout  time.Duration `mapstructure:"timeout"`
	Sentinel Sentinel      `mapstructure:"sentinel"`
	// Cluster lists some of a Redis Cluster's nodes.
	Cluster []string `mapstructure:"cluster"`
}

// Sentinel names a master and those who watch it.
type Sentinel struct {
	Master    string       `mapstructure:"master"`
	Addresses []string     `mapstructure:"addresses"`
	Username  secret.Value `mapstructure:"username"`
	Password  secret.Value `mapstructure:"password"`
}

// Validate returns an error that has the key at fault.
func (r Options) Validate() error {
	_, err := r.options()
	return err
}

// Client returns a client, which connects on first use.
func (r Options) Client() (goredis.UniversalClient, error) {
	options, err := r.options()
	if err != nil {
		return nil, err
	}
	if !options.IsClusterMode {
		return goredis.NewUniversalClient(options), nil
	}
	cluster := options.Cluster()
	cluster.ClusterStateReloadInterval = 500 * time.Millisecond // A master that is dead sends no redirect, so only a reload finds its successor.
	return goredis.NewClusterClient(cluster), nil
}

// Address says which server's data the settings lead to. It has no credential, and no space.
func (r Options) Address() string {
	options, err := r.options()
	if err != nil {
		return ""
	}
	address := strings.Join(slices.Sorted(slices.Values(options.Addrs)), ",")
	return strings.ReplaceAll(path.Join(address, options.MasterName, strconv.Itoa(options.DB)), " ", "")
}

// At returns the settings for one other server, which gets none of these credentials.
func (r Options) At(url secret.Value) Options {
	other := Options{URL: url, Timeout: r.Timeout}
	if strings.HasPrefix(string(url), "rediss:") {
		other.TLS.CA, other.TLS.KeyPair = r.TLS.CA, r.TLS.KeyPair
	}
	return other
}

func (r Options) options() (*goredis.UniversalOptions, error) {
	var mistakes []error
	url, err := goredis.ParseURL(string(r.URL))
	if err != nil || url.Network != "tcp" { // The error would quote the password.
		mistakes = append(mistakes, mistake.New("url", "write it as redis://host:6379/0, or rediss:// for TLS; a password with symbols goes in redis.password"))
	} else if url.TLSConfig != nil {
		r.TLS.Enabled = true
	}
	if r.Timeout <= 0 {
		mistakes = append(mistakes, mistake.New("timeout", "must be above zero"))
	}
	if (r.Sentinel.Master == "") != (len(r.Sentinel.Addresses) == 0) {
		mistakes = append(mistakes, mistake.New("sentinel", "set both master and addresses"))
	} else if r.Sentinel.Master != "" && len(r.Cluster) > 0 {
		mistakes = append(mistakes, mistake.New("cluster", "set either sentinel or cluster"))
	}
	tlsConfig, err := r.TLS.Config()
	if err != nil {
		mistakes = append(mistakes, mistake.At("tls", err))
	}
	if mistakes != nil {
		return nil, errors.Join(mistakes...)
	}
	addresses := slices.Concat(r.Sentinel.Addresses, r.Cluster)
	if len(addresses) == 0 {
		addresses = []string{url.Addr}
	}
	return &goredis.UniversalOptions{
		Addrs: addresses, DB: url.DB, TLSConfig: tlsConfig, IsClusterMode: len(r.Cluster) > 0,
		Username: cmp.Or(string(r.Username), url.Username), Password: cmp.Or(string(r.Password), url.Password),
		MasterName: r.Sentinel.Master, SentinelUsername: string(r.Sentinel.Username), SentinelPassword: string(r.Sentinel.Password),

		ContextTimeoutEnabled: true, // Without it, sockets ignore deadlines.
		DialTimeout:           r.Timeout, ReadTimeout: r.Timeout, WriteTimeout: r.Timeout,
		// The default dialer would not end a TLS handshake with its context.
		Dialer: func(ctx context.Context, _, address string) (net.Conn, error) {
			ctx, cancel := context.WithTimeout(ctx, r.Timeout)
			defer cancel()
			conn, err := tlsconfig.Dial(ctx, address, tlsConfig)
			if _, misnamed := errors.AsType[x509.HostnameError](err); misnamed {
				err = fmt.Errorf("%w; if the nodes announce addresses that are not in their certificate, set redis.tls.server_name", err)
			}
			return conn, err
		},
		DialerRetries: 1, MaxRetries: 1,
		PipelineReadBufferSize: 32 << 10, PipelineWriteBufferSize: 32 << 10, // A quarter of the default, yet some 400 commands.
		Protocol: 2, DisableIdentity: true, // Fewer commands for an ACL to allow.
	}, nil
}
