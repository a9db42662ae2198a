package bridge

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/hookbus/hookbus/bridge/internal/jsonpass"
	"github.com/hookbus/hookbus/bridge/provider"
)

// MaxBatch is how many items a batch may have. A longer one is quarantined whole.
const MaxBatch = 10_000

// maxOdd is how many items of a batch are quarantined each by itself. More go in one record.
const maxOdd = 10

var errLongBatch = fmt.Errorf("the batch has more than %d items", MaxBatch)

// parseBatch returns an event for each item, whose payload is that item alone.
func parseBatch(payload Payload) []Event {
	b := payload.Endpoint.Provider.Batch
	doc, err := jsonpass.ParseBatch(payload.Body)
	if err != nil {
		return quarantine(nil, payload, err)
	}
	defer doc.Release()
	whole := doc.Root()
	list, items, objects := whole.At(b.List), 0, 0
	if !list.IsArray() {
		return quarantine(nil, payload, errors.New("the body has no list of events"))
	}
	for element := range list.Children() {
		if element.IsObject() {
			objects++
		}
		if items++; items > MaxBatch {
			return quarantine(nil, payload, errLongBatch)
		}
	}

	alone := payload
	alone.Kept = alone.Kept.With(provider.KeptBatch, "item")
	for _, path := range b.Outer {
		alone.Kept = alone.Kept.With(provider.KeptBatch+"."+path.String(), whole.At(path).Scalar())
	}
	events, index := make([]Event, 0, objects+1), 0
	var odd oddItems
	for item := range b.Items(whole) {
		if alone.Body = item.Raw(); payload.Name != "" {
			alone.Name = payload.Name + "\n" + strconv.Itoa(index)
		}
		index++
		doc.Focus(item)
		if events, err = recognise(events, alone, doc); err != nil {
			odd.add(alone, err)
		}
	}
	if odd.count <= maxOdd {
		return append(events, odd.each...)
	}
	payload.Body = list.Replace("[" + string(odd.together[1:]) + "]")
	return quarantine(events, payload, fmt.Errorf("%d items of the batch are not understood", odd.count))
}

// oddItems gathers the items of a batch that are not understood.
type oddItems struct {
	count int
	// each has a quarantine event for the first few, and together has them all, each after a comma.
	each     []Event
	together []byte
}

func (o *oddItems) add(item Payload, reason error) {
	if o.count++; o.count <= maxOdd {
		o.each = quarantine(o.each, item, reason)
	}
	o.together = append(append(o.together, ','), item.Body...)
}
