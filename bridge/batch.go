package bridge

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/hookbus/hookbus/bridge/internal/jsonpass"
)

// MaxBatch is how many items a batch may have. A longer one is quarantined whole.
const MaxBatch = 10_000

// KeptBatch marks, in Kept, a payload that is one item of a batch. With a dot and a
// path, it names a value of that batch.
const KeptBatch = "batch"

var errLongBatch = fmt.Errorf("the batch has more than %d items", MaxBatch)

// Batch says how a provider puts several events in one body.
type Batch struct {
	jsonpass.Each
	// Outer lists the values around the items that each of them keeps.
	Outer []jsonpass.Path
}

// parse returns an event for each item, whose payload is that item alone.
func (b *Batch) parse(payload Payload) []Event {
	doc, err := jsonpass.ParseBatch(payload.Body)
	if err != nil {
		return quarantine(nil, payload, err)
	}
	defer doc.Release()
	whole, count := doc.Root(), 0
	if !whole.At(b.List).IsArray() {
		return quarantine(nil, payload, errors.New("the body has no list of events"))
	}
	for range whole.At(b.List).Children() {
		if count++; count > MaxBatch {
			return quarantine(nil, payload, errLongBatch)
		}
	}

	alone := payload
	alone.Kept = alone.Kept.With(KeptBatch, "item")
	for _, path := range b.Outer {
		alone.Kept = alone.Kept.With(KeptBatch+"."+path.String(), whole.At(path).Scalar())
	}
	events := make([]Event, 0, count)
	for item := range b.Items(whole) {
		if alone.Body = item.Raw(); payload.Name != "" {
			alone.Name = payload.Name + "\n" + strconv.Itoa(len(events))
		}
		if doc.Focus(item); item.IsObject() {
			events = recognise(events, alone, doc)
		} else {
			events = quarantine(events, alone, jsonpass.ErrNotObject)
		}
	}
	return events
}
