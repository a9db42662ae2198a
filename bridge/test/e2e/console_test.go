package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/test/harness"
	"github.com/hookbus/hookbus/bridge/test/servers"
)

func TestTheConsoleIsOffUntilATokenIsSetAndThenNeedsIt(t *testing.T) {
	d := deploy(t, "")
	r := d.Start()
	paths := []string{"/", "/console.js", "/api/status", "/api/events", "/api/trace?id=x", "/api/lag", "/debug/pprof/heap"}
	expect := func(want int, headers ...string) {
		for _, path := range paths {
			status, body := r.Get(path, headers...)
			require.Equal(t, want, status, "%s: %s", path, body)
		}
	}
	expect(404, "Authorization", "Bearer ")
	d.Configure("admin: {token: open-sesame}")
	r.AwaitLog("configuration reloaded")
	expect(401)
	expect(401, "Authorization", "Bearer open")
	expect(200, "Authorization", "Bearer open-sesame")

	servers.CreateTopic(t, d.Kafka, d.Prefix+"not-ours", 1)
	status, _ := r.Get("/api/record?partition=0&offset=0&topic="+d.Prefix+"not-ours", "Authorization", "Bearer open-sesame")
	require.Equal(t, 400, status)
}

// With HOOKBUS_TEST_SCREENSHOTS set to a directory, it saves what it sees.
func TestTheConsoleInABrowser(t *testing.T) {
	servers.KafkaClassPath(t) // Once, with the real servers, is enough for a browser.
	need(t, "chromium")
	d := deploy(t, "admin: {token: open-sesame}")
	r := d.Start()
	const markup = `<img src=x onerror="document.title='run'">`
	d.Must("send", "--scenario", "payment", "--id", "payment-1", "--url", "http://"+r.Address)
	r.Expect(bridge.Quarantined, "yuno", markup)
	d.Must("replay", "--group", d.Prefix+"ledger", "--topic", "payment", "--to", "earliest", "--execute")

	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	defer cancel()
	ctx, cancel = chromedp.NewContext(ctx)
	defer cancel()
	do := func(steps ...chromedp.Action[chromedp.Void]) { require.NoError(t, chromedp.Do(ctx, steps...)) }
	evaluate := func(script string) string {
		text, _ := chromedp.Run(ctx, chromedp.Evaluate[string](script))
		return text
	}
	shows := func(selector, pattern string) {
		t.Helper()
		require.EventuallyWithT(t, func(c *assert.CollectT) {
			assert.Regexp(c, "(?s)"+pattern, evaluate(fmt.Sprintf("document.querySelector(%q).innerText", selector)))
		}, harness.Patience, 100*time.Millisecond)
		if dir := os.Getenv("HOOKBUS_TEST_SCREENSHOTS"); dir != "" {
			picture, err := chromedp.Run(ctx, chromedp.CaptureScreenshot())
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(filepath.Join(dir, time.Now().Format("150405.000.png")), picture, 0o600))
		}
	}

	do(chromedp.EmulateViewport(1280, 720), chromedp.Navigate("http://anyone:open-sesame@"+r.Admin+"/"))
	shows(".overview", `Kafka\s+Up\s+Redis\s+Up.* ago.*quarantine\s+1.*6 in all`)
	quoted, err := json.Marshal(markup)
	require.NoError(t, err)
	r.Expect(bridge.Published, "yuno", strings.ReplaceAll(`{"type_event":"payment.$","data":{"payment":{"id":@,"status":@,"n":7615917337495251231}}}`, "@", string(quoted)))
	shows("tbody", `^[^\n]*payment.\$\s+<img src=x.*chargeback`)
	do(chromedp.Click("tbody tr td"))
	shows("dialog", `"id": "\\u003cimg.*7615917337495251231`)

	do(chromedp.Click("dialog button"))
	shows("body:not(:has(dialog[open]))", "Live events")
	do(chromedp.SendKeys("[name=resource]", "payment-1"), chromedp.Click("#search button"))
	shows("tbody", `authorize.*capture[^\n]*arrived late.*refund.*refund.*chargeback`)
	do(chromedp.Click(`nav [href="#lag"]`))
	shows("tbody", `ledger.*payment\s+6 behind`)
	do(chromedp.Click(`nav [href="#quarantine"]`))
	shows("tbody", "the body is not valid JSON")
	do(chromedp.Click("tbody tr td"))
	shows("#body", "^<img src=x")
	require.Equal(t, "hookbus 1", evaluate("document.title + ' ' + document.images.length"))
}
