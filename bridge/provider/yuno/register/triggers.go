package register

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hookbus/hookbus/bridge/provider/yuno"
)

const closeToRenewal = "CLOSE_TO_RENEWAL"

// triggers lists what the API can subscribe to, by family. It is less than Yuno sends.
var triggers = map[string][]string{
	"enrollment":   {"ENROLL", "UNENROLL"},
	"payment":      {"AUTHORIZE", "CANCEL", "CAPTURE", "CHARGEBACK", "PRECHARGEBACK", "PURCHASE", "REFUND", "VERIFY"},
	"report":       {"CREATE", "UPDATE"},
	"subscription": {"ACTIVE", "CANCEL", closeToRenewal, "COMPLETE", "CREATE", "PAUSE", "RESUME"},
	"onboarding":   {"BLOCKED", "CANCELLED", "CREATED", "DECLINED", "ERROR", "EXPIRED", "INACTIVE", "PENDING", "SUCCEEDED", "TRANSFERRED", "UNBLOCKED"},
}

// spellings has the triggers that are not their event's name in capitals.
var spellings = map[string]string{"payment.pre_chargeback": "PRECHARGEBACK", "onboarding.canceled": "CANCELLED", "onboarding.create": "CREATED"}

// unasked has the events, and the first parts of events' names, that need no
// trigger of their own: Yuno sends them with any of their family, or always, or
// reports them as another event.
var unasked = strings.Fields(`payment.fraud_screening
	subscription.trialing subscription.past_due subscription.cycle_executed subscription.phase_started subscription.phase_completed
	subscription.plan_change_scheduled subscription.plan_change_canceled subscription.plan_changed
	onboarding.failed onboarding.rejected onboarding.pending_additional_documentation onboarding.pending_recipient_action
	split_transfer split_transfer_reverse transfer`)

// triggerOf returns an event's family and trigger, and whether the API has it.
func triggerOf(event string) (family, trigger string, exists bool) {
	family, action, _ := strings.Cut(event, ".")
	if trigger = spellings[event]; trigger == "" {
		trigger = strings.ToUpper(action)
	}
	return family, trigger, slices.Contains(triggers[family], trigger)
}

// chooseTriggers returns the triggers of the named families and events, or of all.
func chooseTriggers(events []string) (map[string][]string, error) {
	if len(events) == 0 {
		return triggers, nil
	}
	chosen := map[string][]string{}
	for _, event := range events {
		family, trigger, exists := triggerOf(strings.ToLower(event))
		switch {
		case exists:
			chosen[family] = append(chosen[family], trigger)
		case trigger == "" && triggers[family] != nil:
			chosen[family] = append(chosen[family], triggers[family]...)
		case slices.Contains(unasked, strings.ToLower(event)):
			return nil, fmt.Errorf("--events: %q has no trigger of its own, and comes with the rest of its family", event)
		default:
			return nil, fmt.Errorf("--events: Yuno's API has no trigger for %q", event)
		}
		chosen[family] = slices.Compact(slices.Sorted(slices.Values(chosen[family])))
	}
	return chosen, nil
}

// keepTriggers adds a webhook's present triggers to those wanted, as some can be
// chosen only in the dashboard.
func keepTriggers(have, want fields) {
	for family := range triggers {
		name := family + "_triggers"
		want[name] = slices.Compact(slices.Sorted(slices.Values(append(have.list(name), want[name].([]string)...))))
	}
}

// withoutTrigger lists the families, and the events of other families, that the
// API cannot subscribe to.
func withoutTrigger() (families, events []string) {
	for _, kind := range yuno.Provider.Catalog {
		switch family, _, exists := triggerOf(kind.Name); {
		case slices.Contains(unasked, family) || slices.Contains(unasked, kind.Name):
		case triggers[family] == nil && !slices.Contains(families, family):
			families = append(families, family)
		case triggers[family] != nil && !exists:
			events = append(events, kind.Name)
		}
	}
	return families, events
}
