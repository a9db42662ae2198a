// Package headers reads and writes the record headers that mark a dead letter
// and a redelivered copy. Topics store them, so their names and values can
// never change.
package headers

import (
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	failedError     = "hookbus-error"
	failedGroup     = "hookbus-group"
	failedTopic     = "hookbus-topic"
	failedPartition = "hookbus-partition"
	failedOffset    = "hookbus-offset"

	redeliverGroup = "hookbus-redeliver"
	redeliverMarks = "hookbus-redeliver-marks"

	maxErrorBytes = 1000
)

// Get returns the value of the last header with a name, or "".
func Get(headers []kgo.RecordHeader, name string) string {
	for _, header := range slices.Backward(headers) {
		if header.Key == name {
			return string(header.Value)
		}
	}
	return ""
}

// DeadLetter says why a group gave up on a record, and where the record was.
type DeadLetter struct {
	Error string
	Group string
	Topic string
	// Partition and Offset are -1 where the header is not a number.
	Partition int
	Offset    int64
}

// ReadDeadLetter returns nil for a record that is not a dead letter. Of a
// record that failed more than once, it describes the last failure.
func ReadDeadLetter(headers []kgo.RecordHeader) *DeadLetter {
	topic := Get(headers, failedTopic)
	if topic == "" {
		return nil
	}
	number := func(name string, bits int) int64 {
		n, err := strconv.ParseInt(Get(headers, name), 10, bits)
		if err != nil {
			return -1
		}
		return n
	}
	return &DeadLetter{Get(headers, failedError), Get(headers, failedGroup), topic, int(number(failedPartition, 32)), number(failedOffset, 64)}
}

// AddTo returns a record's headers as its dead letter carries them.
func (d DeadLetter) AddTo(headers []kgo.RecordHeader) []kgo.RecordHeader {
	return append(without(headers, redeliverGroup, redeliverMarks),
		header(failedError, strings.ToValidUTF8(d.Error[:min(len(d.Error), maxErrorBytes)], "")),
		header(failedGroup, d.Group),
		header(failedTopic, d.Topic),
		header(failedPartition, strconv.Itoa(d.Partition)),
		header(failedOffset, strconv.FormatInt(d.Offset, 10)),
	)
}

// WithoutDeadLetter undoes one DeadLetter.AddTo.
func WithoutDeadLetter(headers []kgo.RecordHeader) []kgo.RecordHeader {
	for i, header := range slices.Backward(headers) {
		if header.Key == failedError {
			return slices.Clip(headers[:i])
		}
	}
	return without(headers, failedGroup, failedTopic, failedPartition, failedOffset)
}

// Redelivery marks a copy that one group is to handle, and others to skip. It
// carries what the topic showed when the copy was made, as the group itself may
// have forgotten.
type Redelivery struct {
	Group string
	// Stale and UnknownOrder place the event among its resource's others in the topic.
	Stale, UnknownOrder bool
	// Committed is set when the group had read past the original.
	Committed bool
}

func (r *Redelivery) marks() map[string]*bool {
	return map[string]*bool{"stale": &r.Stale, "unknownorder": &r.UnknownOrder, "committed": &r.Committed}
}

// ReadRedelivery returns nil for a record that is not a redelivered copy.
func ReadRedelivery(headers []kgo.RecordHeader) *Redelivery {
	group := Get(headers, redeliverGroup)
	if group == "" {
		return nil
	}
	r, set := &Redelivery{Group: group}, strings.Split(Get(headers, redeliverMarks), ",")
	for name, mark := range r.marks() {
		*mark = slices.Contains(set, name)
	}
	return r
}

// AddTo returns a record's headers as its redelivered copy carries them.
func (r Redelivery) AddTo(headers []kgo.RecordHeader) []kgo.RecordHeader {
	var set []string
	for name, mark := range r.marks() {
		if *mark {
			set = append(set, name)
		}
	}
	slices.Sort(set)
	return append(without(headers, redeliverGroup, redeliverMarks), header(redeliverGroup, r.Group), header(redeliverMarks, strings.Join(set, ",")))
}

func header(name, value string) kgo.RecordHeader {
	return kgo.RecordHeader{Key: name, Value: []byte(value)}
}

func without(headers []kgo.RecordHeader, names ...string) []kgo.RecordHeader {
	return slices.DeleteFunc(slices.Clone(headers), func(h kgo.RecordHeader) bool { return slices.Contains(names, h.Key) })
}
