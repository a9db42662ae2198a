package dedupe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/hookbus/hookbus/bridge/internal/secret"
	"github.com/hookbus/hookbus/bridge/internal/tlsconfig"
)

// Redis says how to reach a server, a Sentinel group or a Cluster.
type Redis struct {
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

// Validate returns an error that begins with the key at fault.
func (r Redis) Validate() error {
	_, err := r.options()
	return err
}

// Client returns a client, which connects on first use.
func (r Redis) Client() (redis.UniversalClient, error) {
	options, err := r.options()
	if err != nil {
		return nil, err
	}
	return redis.NewUniversalClient(options), nil
}

// Address says which server's data the settings lead to. It has no credential, and no space.
func (r Redis) Address() string {
	options, err := r.options()
	if err != nil {
		return ""
	}
	address := strings.Join(slices.Sorted(slices.Values(options.Addrs)), ",")
	return strings.ReplaceAll(path.Join(address, options.MasterName, strconv.Itoa(options.DB)), " ", "")
}

// At returns the settings for one other server, which gets none of these credentials.
func (r Redis) At(url secret.Value) Redis {
	other := Redis{URL: url, Timeout: r.Timeout}
	if strings.HasPrefix(string(url), "rediss:") {
		other.TLS.CA, other.TLS.KeyPair = r.TLS.CA, r.TLS.KeyPair
	}
	return other
}

func (r Redis) options() (*redis.UniversalOptions, error) {
	var mistakes []error
	url, err := redis.ParseURL(string(r.URL))
	if err != nil || url.Network != "tcp" { // The error would quote the password.
		mistakes = append(mistakes, errors.New("url: write it as redis://host:6379/0, or rediss:// for TLS; a password with symbols goes in redis.password"))
	} else if url.TLSConfig != nil {
		r.TLS.Enabled = true
	}
	if r.Timeout <= 0 {
		mistakes = append(mistakes, errors.New("timeout: must be above zero"))
	}
	if (r.Sentinel.Master == "") != (len(r.Sentinel.Addresses) == 0) {
		mistakes = append(mistakes, errors.New("sentinel: set both master and addresses"))
	} else if r.Sentinel.Master != "" && len(r.Cluster) > 0 {
		mistakes = append(mistakes, errors.New("cluster: set either sentinel or cluster"))
	}
	tlsConfig, err := r.TLS.Config()
	if err != nil {
		mistakes = append(mistakes, fmt.Errorf("tls.%w", err))
	}
	if mistakes != nil {
		return nil, errors.Join(mistakes...)
	}
	addresses := slices.Concat(r.Sentinel.Addresses, r.Cluster)
	if len(addresses) == 0 {
		addresses = []string{url.Addr}
	}
	return &redis.UniversalOptions{
		Addrs: addresses, DB: url.DB, TLSConfig: tlsConfig, IsClusterMode: len(r.Cluster) > 0,
		Username: cmp.Or(string(r.Username), url.Username), Password: cmp.Or(string(r.Password), url.Password),
		MasterName: r.Sentinel.Master, SentinelUsername: string(r.Sentinel.Username), SentinelPassword: string(r.Sentinel.Password),

		ContextTimeoutEnabled: true, // Without it, sockets ignore deadlines.
		DialTimeout:           r.Timeout, ReadTimeout: r.Timeout, WriteTimeout: r.Timeout,
		// The default dialer would not end a TLS handshake with its context.
		Dialer: func(ctx context.Context, _, address string) (net.Conn, error) {
			ctx, cancel := context.WithTimeout(ctx, r.Timeout)
			defer cancel()
			return tlsconfig.Dial(ctx, address, tlsConfig)
		},
		DialerRetries: 1, MaxRetries: 1,
		PipelineReadBufferSize: 32 << 10, PipelineWriteBufferSize: 32 << 10, // A quarter of the default, yet some 400 commands.
		Protocol: 2, DisableIdentity: true, // Fewer commands for an ACL to allow.
	}, nil
}
