package console

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/hookbus/hookbus/bridge/history/search"
	"github.com/hookbus/hookbus/bridge/internal/input"
	"github.com/hookbus/hookbus/bridge/payments"
	"github.com/hookbus/hookbus/schema/payment"
)

// paymentsPage is the view of payments.
type paymentsPage struct {
	Payments []payment.Change `json:"payments"`
	// Older continues the list, and is zero at its end.
	Older time.Time `json:"older,omitzero"`
	// Overview is null until it has been counted. OverviewError says why, if that failed.
	Overview      *overview `json:"overview"`
	OverviewError string    `json:"overviewError,omitempty"`
}

func listPayments(ctx context.Context, s *session, values url.Values) (any, error) {
	if !s.tables.configured() {
		return nil, echo.NewHTTPError(http.StatusNotFound, "this view needs database.url, the database of hookbus sync")
	}
	query, err := s.readPaymentsQuery(values)
	if err != nil {
		return nil, echo.NewHTTPError(http.StatusBadRequest, err.Error())
	}
	var page paymentsPage
	if page.Payments, err = s.tables.find(ctx, query); err != nil {
		return nil, echo.NewHTTPError(http.StatusBadGateway, "the database cannot be read: "+describeError(err))
	}
	page.Payments, page.Older = cutPage(page.Payments)
	ctx, cancel := context.WithTimeout(ctx, statusWait)
	defer cancel()
	if last, _ := s.tables.overview.Get(ctx); last.Err != nil {
		page.OverviewError = describeError(last.Err)
	} else if time.Since(last.At) < 2*overviewFor {
		page.Overview = &last.Value
	}
	return page, nil
}

// maxPayments is the most that a page has, where that many were updated at one time.
const maxPayments = 1000

// cutPage ends a page between two times, so that the next can begin before the last and miss none.
func cutPage(found []payment.Change) (page []payment.Change, older time.Time) {
	for i := search.PageSize; i < len(found); i++ {
		if last := found[i-1].Updated; found[i].Updated.Before(last) || i == maxPayments-1 {
			return found[:i], last
		}
	}
	return found, older
}

func (s *session) readPaymentsQuery(values url.Values) (query payments.Query, err error) {
	query = payments.Query{States: input.Words(values.Get("state")), Providers: input.Words(values.Get("provider")), Limit: maxPayments}
	if before := values.Get("before"); before != "" {
		if query.Before, err = time.Parse(time.RFC3339Nano, before); err != nil {
			return query, errors.New("the link's time is not one")
		}
	}
	if slices.Equal(query.States, []string{"overdue"}) {
		overdue := time.Now().Add(-s.Overdue)
		query.States, query.Before = []string{string(payment.Pending)}, slices.MinFunc([]time.Time{overdue, cmp.Or(query.Before, overdue)}, time.Time.Compare)
	}
	return query, query.Normalize()
}
