package bench

import (
	"bytes"
	"fmt"
	"time"

	"github.com/hookbus/hookbus/bridge/provider/registry"
)

const batchSize = 100

// stripePayments wraps the object of the payment workload, so that the two are of one size.
func stripePayments() []body {
	stripe, _ := registry.BuiltIn.Named("stripe") // It is built in.
	_, payment, _ := bytes.Cut(payments()[0].text, []byte(`"payment":{`))
	return []body{{stripe, fmt.Appendf(nil, `{"id":"evt_%s","type":"payment_intent.succeeded","created":%d,"livemode":true,`+
		`"data":{"object":{"total":2490,"currency":"usd",%s`, mark, time.Now().Unix(), payment)}}
}

func batches() []body {
	gocardless, _ := registry.BuiltIn.Named("gocardless")
	items := make([][]byte, batchSize)
	for i := range items {
		items[i] = fmt.Appendf(nil, `{"id":"EV%s-%d","created_at":%q,"resource_type":"payments","action":"confirmed","links":{"payment":"PM%[1]s-%[2]d"},`+
			`"details":{"origin":"gocardless","cause":"payment_confirmed"},"metadata":{}}`, mark, i, time.Now().UTC().Format(time.RFC3339))
	}
	return []body{{gocardless, fmt.Appendf(nil, `{"events":[%s]}`, bytes.Join(items, []byte(",")))}}
}
