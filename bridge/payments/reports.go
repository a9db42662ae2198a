package payments

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"fmt"
	"slices"

	"github.com/hookbus/hookbus/schema/payment"
)

// report is an event's, and its JSON.
type report struct {
	payment.Report
	text string
	// stored is set where the table has it, or a copy that it replaces. changed is set where it has to be written.
	stored, changed bool
}

func newReport(r payment.Report) *report { return &report{Report: r, text: asJSON(&r)} }

// replaces reports whether it is a better copy of an event: one that was parsed again, or is whole.
func (r *report) replaces(other *report) bool {
	if !r.Reparsed.Equal(other.Reparsed) {
		return r.Reparsed.After(other.Reparsed)
	}
	return other.Redacted && !r.Redacted
}

// The table spells a name with its id first, so that an id can be looked up in any scope. No id has
// a control character, so those with one id lie between id+nameStart and id+nameEnd.
const nameStart, nameEnd = "\t", "\n"

// unowned ends the stored names of a report that has no paymentid. The reports that
// need an object's owner are then found without going through all that give it one.
const unowned = "?"

func spell(n payment.Name) string {
	if n.ID == "" {
		return ""
	}
	return n.ID + nameStart + n.Scope + "/" + string(n.Environment)
}

// names spells those of its payment, and of its other objects. One that is absent, or repeats another, is empty.
func (r *report) names() (paymentID string, objects [2]string) {
	if r.Subject != r.PaymentID {
		objects[0] = spell(r.Name(r.Subject))
	}
	if r.TransactionID != r.PaymentID && r.TransactionID != r.Subject {
		objects[1] = spell(r.Name(r.TransactionID))
	}
	return spell(r.Name(r.PaymentID)), objects
}

// reports has one for each event, by its id.
type reports map[string]*report

// add takes in the copies of events that it lacks, or has in a worse copy.
func (all reports) add(given []*report) {
	for _, r := range given {
		if old := all[r.ID]; old == nil || r.replaces(old) {
			all[r.ID] = &report{Report: r.Report, text: r.text, stored: old != nil && old.stored, changed: true}
		}
	}
}

func (all reports) plain() []payment.Report {
	plain := make([]payment.Report, 0, len(all))
	for _, r := range all {
		plain = append(plain, r.Report)
	}
	return plain
}

func (all reports) group() []payment.History { return payment.Group(all.plain()) }

var reportColumns = columns("id, paymentid, subject, transactionid, report")

func (s statements) writeReports(ctx context.Context, all reports) error {
	rows := map[bool][][]string{}
	for _, r := range all {
		if r.changed {
			paymentID, objects := r.names()
			for i := range objects {
				if paymentID == "" && objects[i] != "" {
					objects[i] += unowned
				}
			}
			rows[r.stored] = append(rows[r.stored], []string{r.ID, paymentID, objects[0], objects[1], r.text})
		}
	}
	if err := s.upsert(ctx, "hookbus_reports", reportColumns, rows[true]); err != nil {
		return err
	}
	return s.insert(ctx, "hookbus_reports", reportColumns, rows[false], "")
}

// readReports adds those that a query for their ids and texts finds, and returns the ones that were new.
func (s statements) readReports(ctx context.Context, into reports, statement string, parameters ...any) (found []*report, err error) {
	err = s.query(ctx, func(row []string) error {
		if into[row[0]] != nil {
			return nil
		}
		r := &report{text: row[1], stored: true}
		if err := json.Unmarshal([]byte(r.text), &r.Report); err != nil {
			return fmt.Errorf("the report %s in hookbus_reports: %w", row[0], err)
		}
		into[r.ID], found = r, append(found, r)
		return nil
	}, statement, parameters...)
	return found, err
}

// search is the way from some reports to all that payment.Group needs in order to place them, and to
// fill their payments. A report belongs to the owner of its paymentid or, without one, of its objects.
// It gives its objects an owner if it has a paymentid. Two that merely share an object are not related.
type search struct {
	// The names whose owner is needed, and those that are given one. A name is true once it has been looked up.
	needed, owned map[string]bool
	ids           []string
}

func newSearch() *search { return &search{needed: map[string]bool{}, owned: map[string]bool{}} }

func want(names map[string]bool, name string) {
	if name != "" && !names[name] {
		names[name] = false
	}
}

func (s *search) payment(name string) {
	want(s.needed, name)
	want(s.owned, name)
}

func (s *search) follow(all []*report) {
	for _, r := range all {
		paymentID, objects := r.names()
		s.payment(paymentID)
		for _, object := range objects {
			if paymentID == "" {
				s.payment(object) // It may be a payment's own id.
			} else {
				want(s.owned, object)
			}
		}
	}
}

// take returns the names that have not been looked up.
func take(names map[string]bool) []string {
	open := []string{}
	for name, done := range names {
		if !done {
			open, names[name] = append(open, name), true
		}
	}
	return open
}

const selectReports = "SELECT id, report FROM hookbus_reports WHERE "

const selectRelated = selectReports + "id {in $1}" +
	" UNION ALL " + selectReports + "paymentid {in $2}" +
	" UNION ALL " + selectReports + "subject {in $3}" +
	" UNION ALL " + selectReports + "transactionid {in $3}"

// related adds the stored reports that a search leads to.
func (s statements) related(ctx context.Context, search *search, into reports) error {
	for ids := search.ids; ; ids = nil {
		needed, owned := take(search.needed), take(search.owned)
		if len(ids)+len(needed)+len(owned) == 0 {
			return nil
		}
		objects := needed
		for _, name := range owned {
			objects = append(objects, name+unowned)
		}
		found, err := s.readReports(ctx, into, selectRelated, ids, owned, objects)
		if err != nil {
			return err
		}
		search.follow(found)
	}
}

// maxHistory bounds the bytes of a payment's reports, so that its change fits in a record. That is about a thousand events.
const maxHistory = 480 << 10

// bound cuts a history after the report that fills it, and returns what it left out. What is stored stays before what is new.
func (all reports) bound(history *payment.History) (cut []*payment.Report, full bool) {
	isNew := map[bool]int{false: 1}
	slices.SortFunc(history.Reports, func(a, b *payment.Report) int {
		return cmp.Or(cmp.Compare(isNew[all[a.ID].stored], isNew[all[b.ID].stored]), a.Time.Compare(b.Time), cmp.Compare(a.ID, b.ID))
	})
	size := 0
	for i, r := range history.Reports {
		if size += len(all[r.ID].text); size >= maxHistory {
			history.Reports, cut = history.Reports[:i+1], history.Reports[i+1:]
			return cut, true
		}
	}
	return nil, false
}
