package e2e

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge/test/harness"
	"github.com/hookbus/hookbus/bridge/test/servers"
)

// proxies has a configuration for each, given its address and the bridge's. Both
// add their peer to X-Forwarded-For with its port, as Azure's Application Gateway
// does: nginx to the client's own line, HAProxy on a line of its own.
var proxies = map[string]struct {
	arguments []string
	config    string
}{
	"nginx": {[]string{"-e", "stderr", "-p", ".", "-c"}, `daemon off; master_process off; pid DIR/pid; events {}
http {
  access_log off;
  client_body_temp_path DIR; proxy_temp_path DIR; fastcgi_temp_path DIR; uwsgi_temp_path DIR; scgi_temp_path DIR;
  upstream hookbus { server %[2]s; keepalive 4; }
  server {
    listen %[1]s;
    location / {
      proxy_pass http://hookbus;
      proxy_http_version 1.1;
      proxy_set_header Connection "";
      proxy_set_header X-Forwarded-For "$proxy_add_x_forwarded_for:$remote_port";
    }
  }
}
`},
	"haproxy": {[]string{"-db", "-f"}, `global
  maxconn 64
listen hookbus
  mode http
  timeout connect 1m
  timeout client 1m
  timeout server 1m
  timeout check 1m
  bind %[1]s
  http-request add-header X-Forwarded-For %%[src]:%%[src_port]
  http-request return status 200 content-type text/plain lf-string %%[nbsrv(hookbus)] if { path /servers-up }
  option httpchk GET /readyz
  server one %[2]s check inter 200ms fall 1 rise 1
`},
}

func TestBehindRealProxies(t *testing.T) {
	t.Parallel()
	const provider, outsider = "127.0.0.7", "127.0.0.8"
	for name, proxy := range proxies {
		t.Run(name, func(t *testing.T) {
			need(t, name)
			d := deploy(t, fmt.Sprintf(`trusted_proxies: [127.0.0.1]
shutdown: {drain: 10m}
endpoints: [{name: yuno, provider: yuno, hmac: {secrets: %q}, allow: [%s]}]`, harness.Secret, provider))
			r, address := d.Serve(), servers.FreeAddress()
			file := d.Write("proxy.conf", strings.ReplaceAll(fmt.Sprintf(proxy.config, address, r.Address), "DIR", d.Dir))
			process := servers.StartProcess(t, nil, append(append([]string{name}, proxy.arguments...), file)...)
			require.NoError(t, process.Await(servers.Listening(address)))

			// exchange sends the head of a request as it is written, from one of loopback's addresses.
			exchange := func(from, head string, body []byte) (int, string) {
				conn, err := (&net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(from)}}).Dial("tcp", address)
				require.NoError(t, err)
				defer conn.Close()
				signed, err := r.Sender("yuno").Request(t.Context(), body)
				require.NoError(t, err)
				var wire bytes.Buffer
				fmt.Fprintf(&wire, "%s\r\nHost: x\r\nContent-Length: %d\r\n", head, len(body))
				require.NoError(t, signed.Header.Write(&wire))
				_, err = fmt.Fprintf(conn, "%s\r\n%s", &wire, body)
				require.NoError(t, err)
				response, err := http.ReadResponse(bufio.NewReader(conn), nil)
				require.NoError(t, err)
				defer response.Body.Close()
				text, err := io.ReadAll(response.Body)
				require.NoError(t, err)
				return response.StatusCode, string(text)
			}
			expect := func(want int, from, head string, body []byte) {
				t.Helper()
				status, text := exchange(from, head, body)
				require.Equal(t, want, status, "%s: %s\n%s", head, text, r.Log())
			}
			const post = "POST /webhooks/yuno HTTP/1.1"
			plain, packed := harness.Payment("plain"), harness.Payment("packed")
			expect(200, provider, post, []byte(plain))
			expect(401, outsider, post, []byte(plain))
			expect(401, outsider, post+"\r\nX-Forwarded-For: "+provider, []byte(plain))
			expect(200, provider, post+"\r\nX-Forwarded-For: "+outsider, []byte(plain))
			expect(200, provider, post+"\r\nContent-Encoding: gzip", []byte(servers.Gzip(packed)))
			expect(200, provider, "POST http://x/webhooks/yuno HTTP/1.1", []byte(plain))
			expect(401, provider, "POST http://x HTTP/1.1", []byte(plain))
			var published []string
			for _, event := range d.Events("payment") {
				published = append(published, string(event.Data))
			}
			require.ElementsMatch(t, []string{plain, packed}, published)

			expect(200, outsider, "GET /readyz HTTP/1.1", nil)
			r.Process.Signal(syscall.SIGTERM)
			r.AwaitLog("draining")
			require.Eventually(t, func() bool { status, _ := exchange(outsider, "GET /readyz HTTP/1.1", nil); return status == 503 }, harness.Patience, harness.Tick)
			if name == "haproxy" {
				require.Eventually(t, func() bool { _, up := exchange(outsider, "GET /servers-up HTTP/1.1", nil); return up == "0" }, harness.Patience, harness.Tick)
			}
		})
	}
}
