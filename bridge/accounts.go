package bridge

import (
	"slices"
	"strings"
)

var errAccount = &Rejection{Reason: "account", Detail: "the signature matches, but the event's account is not among the endpoint's accounts"}

// OwnEvents rejects signed events if any is of another of the provider's customers. It
// leaves out the provider's tests, which must be answered but which anyone can have sent.
func (e *Endpoint) OwnEvents(events []Event) ([]Event, error) {
	shared := e.Provider.SharedKey
	if shared == nil {
		return events, nil
	}
	events = slices.DeleteFunc(events, func(event Event) bool { return slices.Contains(shared.TestAccounts, event.Account) })
	if slices.ContainsFunc(events, func(event Event) bool { return !e.hasAccount(event.Account) }) {
		return nil, errAccount
	}
	return events, nil
}

// hasAccount reports whether an account is listed, in any letter case.
func (e *Endpoint) hasAccount(account string) bool {
	return slices.ContainsFunc(e.Accounts, func(own string) bool { return strings.EqualFold(own, account) })
}
