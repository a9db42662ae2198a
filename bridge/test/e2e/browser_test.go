package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/provider/paylead"
	"github.com/hookbus/hookbus/bridge/provider/yuno"
	"github.com/hookbus/hookbus/bridge/test/harness"
	"github.com/hookbus/hookbus/bridge/test/servers"
	"github.com/hookbus/hookbus/schema"
)

// browser is a Chromium tab that can reach nothing but loopback.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func openBrowser(t *testing.T) *browser {
	need(t, "chromium")
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.WSURLReadTimeout(harness.Patience))
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	return &browser{t, ctx}
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.ctx, steps...))
}

// evaluate returns a script's value as text, or its error.
func (b *browser) evaluate(script string, args ...any) string {
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+fmt.Sprintf(script, args...)+")"))
	if err != nil {
		return err.Error()
	}
	return text
}

// shows waits until an element's text, with its white space collapsed, matches.
func (b *browser) shows(selector, pattern string) {
	b.t.Helper()
	eventually(b.t, func(c *assert.CollectT) {
		assert.Regexp(c, pattern, strings.Join(strings.Fields(b.evaluate("document.querySelector(%q).innerText", selector)), " "))
	})
}

func (b *browser) search(id string) {
	b.evaluate("document.querySelector('.search input').value = ''")
	b.do(chromedp.SendKeys(".search input", id), chromedp.Click(".search button"))
}

// fits checks that nothing is off the side of a phone's screen. With
// HOOKBUS_TEST_SCREENSHOTS set to a directory, it saves the view at both widths.
func (b *browser) fits(name string) {
	b.t.Helper()
	for _, width := range []int64{390, 1280} {
		b.do(chromedp.EmulateViewport(width, 900))
		require.Empty(b.t, b.evaluate(`[...document.querySelectorAll('a, button, input, select, .badge, .state, .money, pre')]
			.filter(e => !e.closest('td.subject, td.status') && e.getBoundingClientRect().right > innerWidth).map(e => e.outerHTML)`), name)
		if dir := os.Getenv("HOOKBUS_TEST_SCREENSHOTS"); dir != "" {
			picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
			require.NoError(b.t, err)
			require.NoError(b.t, os.WriteFile(filepath.Join(dir, fmt.Sprint(name, "-", width, ".png")), picture, 0o600))
		}
	}
}

func consoleOf(r *harness.Replica, view string) chromedp.Action[chromedp.Void] {
	return chromedp.Navigate("http://anyone:" + consoleToken + "@" + r.Admin + "/#/" + view)
}

func TestTheConsoleInABrowser(t *testing.T) {
	servers.KafkaClassPath(t) // Once, with the real servers, is enough for a browser.
	d := deploy(t, consoleOn)
	b, r := openBrowser(t), d.Serve()
	const markup = `<img src=x onerror="document.title='run'">`
	writeEvents(d, "payment", 340, func(i int, e *schema.Event) {
		if i%23 == 0 {
			e.Status = "DECLINED"
		}
	})
	d.Must("send", "--execute", "--scenario", "reward", "--id", "reward-1", "--url", "http://"+r.Address)
	d.Must("send", "--execute", "--scenario", "payment", "--id", "payment-1", "--url", "http://"+r.Address)
	r.Expect(bridge.Quarantined, "yuno", markup)
	r.Expect(bridge.Published, "paylead", harness.Sample(paylead.Provider, "new_offer_available", ""))
	postUnsigned(r, "yuno", 25)
	d.Must("replay", "--group", d.Prefix+"ledger", "--topic", "payment", "--to", "earliest", "--execute")
	joinGroup(d, d.Prefix+"mailer", "payment")

	// Each endpoint's health, by the bridge's clock.
	b.do(chromedp.EmulateViewport(1280, 900), consoleOf(r, ""))
	b.evaluate("Date.now = () => 0")
	b.shows(".verdict", `yuno: 25 deliveries rejected: the signature matches none.*ledger is not running, and is 345 records behind`)
	b.shows(".endpoints", `^paylead paylead Receiving Last event \d+ \w+ ago Events 8 .* yuno yuno Rejecting Last event \d+ \w+ ago Events 5 `)
	b.shows(".tiles", `Outage buffer 0 .* Quarantine 1 `)
	b.shows(".events tbody", `new_offer_available.*chargeback`)
	b.fits("overview")

	// What is stuck.
	b.do(chromedp.Click(`nav [href="#/backlog"]`))
	b.shows("main", `ledger \S+payment 0 345 .*Not running \S+mailer \S+payment 1 345 .*Has not committed`)
	b.fits("backlog")
	b.do(chromedp.Click(`main a[href$="quarantine"]`))
	b.shows(".events tbody", "the body is not valid JSON")
	b.do(chromedp.Click(".events .when"))
	b.shows("pre.body", "^<img src=x")

	// Narrowing the list, and going back in it.
	b.do(chromedp.Click(`nav [href="#/events"]`))
	b.shows(".events tbody", "chargeback.* p339 ")
	b.fits("events")
	b.do(chromedp.Click("a.older"))
	b.shows(".events tbody", "^[^p]*payment.purchase p302 ")
	b.do(chromedp.SendKeys("[name=status]", "declined\r"))
	b.shows(".events tbody", `^(\S+ \S+ yuno.payment.purchase p\d+ DECLINED yuno ?){15}$`)
	b.do(chromedp.Click(".buttons a"))
	b.shows(".events tbody", "chargeback")
	require.Empty(t, b.evaluate("document.querySelector('[name=status]').value"))

	// New events move neither the rows nor the focus, and payload text stays text.
	b.evaluate("(window.row = document.querySelector('.events .type a')).focus()")
	quoted, err := json.Marshal(markup)
	require.NoError(t, err)
	r.Expect(bridge.Published, "yuno", strings.ReplaceAll(`{"type_event":"payment.$","data":{"payment":{"id":@,"status":@,"n":7615917337495251231}}}`, "@", string(quoted)))
	b.shows(".news", "Show 1 new event")
	require.Equal(t, "true", b.evaluate("row === document.activeElement && row === document.querySelector('.events .type a')"))
	b.do(chromedp.Click(".news"))
	b.shows(".events tbody tr", `payment.\$ <img src=x`)
	b.do(chromedp.Click(".events .when"))
	b.shows("pre.envelope", `"id": "\\u003cimg.*7615917337495251231`)
	b.do(chromedp.Reload())
	b.shows("pre.envelope", `7615917337495251231`)
	require.Equal(t, "1", b.evaluate("document.images.length"))
	b.fits("record")

	// Under traffic, the list follows by itself, but holds still for the pointer.
	traffic, endTraffic := context.WithCancel(t.Context())
	var sending sync.WaitGroup
	sending.Go(func() {
		for i := 0; traffic.Err() == nil; i++ {
			r.Post("paylead", harness.Sample(paylead.Provider, "reward_created", fmt.Sprint("traffic-", i)))
			time.Sleep(300 * time.Millisecond)
		}
	})
	b.do(chromedp.Click(`nav [href="#/events"]`))
	b.shows(".events tbody tr", `traffic-\d\d`)
	b.do(chromedp.Click(".events th"))
	aimedAt := b.evaluate("document.querySelector('.events .subject').innerText")
	b.shows(".news", `Show \d+ new events`)
	b.do(chromedp.Click(".events .when"))
	b.shows(".heading", "All events of "+aimedAt+"$")
	endTraffic()
	sending.Wait()

	// An order leads to its payment, and the form follows the URL.
	b.search("order-20417")
	b.shows(".payment", `^yuno payment payment-1 Amount \d+\.\d\d \w+ Current state disputed .*authorize.*capture arrived late.*refund.*refund.*chargeback`)
	b.fits("search")
	b.do(chromedp.Click(".payment h2 a"))
	b.shows("h1", "^Events of payment-1")
	b.evaluate("history.back()")
	b.shows("h1", "^Results for order-20417")
	require.Equal(t, "order-20417", b.evaluate("document.querySelector('.search input').value"))
	b.search("reward-1")
	b.shows(".resource h3", "^4 events.* does not say")
	b.fits("reward")

	// An open timeline follows new events.
	b.search("later")
	b.shows("main", "No event in Kafka")
	r.Expect(bridge.Published, "yuno", harness.Payment("later"))
	b.shows(".summary", "Current state paid")
	r.Expect(bridge.Published, "yuno", harness.Sample(yuno.Provider, "payment.chargeback", "later"))
	b.shows(".summary", "Current state disputed")

	// A frozen bridge is not shown as healthy, and a stopped one is not blamed on its servers.
	r.Process.Signal(syscall.SIGSTOP)
	b.shows("body", "Kafka unknown Redis unknown Contact lost.*Last known state")
	b.fits("lost")
	r.Process.Signal(syscall.SIGCONT)
	b.shows("body", "Kafka up Redis up Results.*Current state")
	r.Process.Stop(syscall.SIGKILL)
	b.shows("body", "Kafka unknown Redis unknown Contact lost")
}

func TestTheConsoleInABrowserWhileKafkaIsAway(t *testing.T) {
	servers.KafkaClassPath(t)
	url, _ := ownRedis(t) // In the shared one, other tests leave events behind.
	d, relay := relayed(t, consoleOn+"kafka: {RELAY, timeout: 3s}\nredis: {url: '"+url+"'}")
	b, r := openBrowser(t), d.Start()
	b.do(consoleOf(r, ""))
	b.shows("main", "Nothing needs attention.*No event has arrived yet")

	resume := relay.Stall()
	defer resume()
	requireBuffered(t, r, "yuno", harness.Payment("p"))
	b.shows("body", "Kafka down Redis up .*yuno: 1 delivery answered 503.*The buffer holds 1 event.*Quarantine Unknown")
	b.fits("outage")
	b.do(chromedp.Click(".tile"))
	b.shows("main", `yuno 1 \d+ \w+ ago .*1 waiting for Kafka.*Consumer groups Unknown`)
	b.fits("buffer")

	resume()
	b.shows("body", "Kafka up .*Nothing is waiting for Kafka.*No group reads")
	b.do(chromedp.Click(".brand"))
	b.shows("main", "^Nothing needs attention Over.* yuno: 1 delivery answered 503, and buffered.* Kafka has them now")
}
