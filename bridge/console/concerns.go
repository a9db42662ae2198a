package console

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// harm ranks concerns, the worst first.
type harm int

const (
	// losing is where events may be lost for good.
	losing harm = iota
	// stopped is where they are safe, but do not get through.
	stopped
	// weakened is where they get through, but late, in part, or with less protection.
	weakened
	// unknown is what the console cannot find out. It is no all-clear either.
	unknown
	// past needs no attention now.
	past
)

// concern is something that needs attention, or did.
type concern struct {
	// Tone is bad, warn or past.
	Tone string `json:"tone"`
	Text string `json:"text"`
	Next string `json:"next,omitempty"`
	// Last is when it last happened, where that is known.
	Last time.Time `json:"last,omitzero"`
	// Link is the view that shows more.
	Link string `json:"link,omitempty"`
	// OfTables is set where it makes the tables of payments out of date.
	OfTables bool `json:"ofTables,omitempty"`

	harm harm
}

type concerns []concern

// add returns the concern, for more to be filled in before the next is added.
func (all *concerns) add(h harm, next, format string, args ...any) *concern {
	tone := [...]string{losing: "bad", stopped: "bad", weakened: "warn", unknown: "warn", past: "past"}[h]
	*all = append(*all, concern{Tone: tone, Text: fmt.Sprintf(format, args...), Next: next, harm: h})
	return &(*all)[len(*all)-1]
}

const backlogLink = "#/backlog"

func eventsLink(filter, value string) string {
	return "#/events?" + url.Values{filter: {value}}.Encode()
}

// count spells a number of things, as in "1,200 deliveries".
func count(n int64, thing string) string {
	return humanize.Comma(n) + " " + english.PluralWord(int(min(n, 2)), thing, "")
}

func (s *status) concerns() []concern {
	all := concerns{}
	for _, find := range []func(*concerns){s.ofServers, s.ofEndpoints, s.ofBuffer, s.ofTopics, s.ofGroups, s.ofSync, s.ofUnknowns} {
		find(&all)
	}
	slices.SortStableFunc(all, func(a, b concern) int { return cmp.Compare(a.harm, b.harm) })
	return all
}

// ofUnknowns says what the console could not find out, unless a server that is down explains it.
func (s *status) ofUnknowns(all *concerns) {
	for _, figure := range []struct {
		what, reason string
		explained    bool
	}{
		{"the topics", s.TopicsError, s.kafkaDown() != ""}, {"the consumer groups", s.GroupsError, s.kafkaDown() != ""},
		{"the other replicas' figures", s.Alone, s.redisDown() != ""}, {"the database", s.databaseError, false},
	} {
		switch {
		case figure.reason == "", figure.explained:
		case figure.reason == noAnswerYet:
			all.add(unknown, "", "The console is still reading %s.", figure.what)
		default:
			all.add(unknown, "Run hookbus check. The server may be down, or the bridge may lack a right that the console needs.", "The console cannot read %s.", figure.what)
		}
	}
}
