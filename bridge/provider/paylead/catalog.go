package paylead

import (
	"strings"

	"github.com/hookbus/hookbus/bridge"
)

// The families.
const (
	reward         = "reward"
	consumerReward = "consumer_reward"
	offer          = "offer"
	payout         = "payout"
	file           = "file"
)

// newOffer has no resource id, so two offers have the same body.
const newOffer = "new_offer_available"

var catalog = []bridge.EventType{
	{Name: "reward_created", Family: reward, Once: true, Summary: "A reward awaits validation."},
	{Name: "reward_validated", Family: reward, Once: true, Summary: "Paylead guarantees the reward."},
	{Name: "reward_paid_in", Family: reward, Once: true, Summary: "The merchant has paid Paylead."},
	{Name: "reward_paid_out", Family: reward, Once: true, Summary: "Paylead has paid the program."},

	{Name: "consumer_reward_validation", Family: consumerReward, Once: true, Summary: "The consumer sees the reward as pending."},
	{Name: "consumer_reward_pooled", Family: consumerReward, Once: true, Summary: "The reward is in the consumer's pool."},
	{Name: "consumer_reward_paid", Family: consumerReward, Once: true, Summary: "The consumer was paid."},
	{Name: "consumer_reward_cancelled", Family: consumerReward, Once: true, Summary: "The reward was cancelled."},

	{Name: newOffer, Family: offer, Summary: "An offer was published. The body does not say which."},
	{Name: "offer_ending_soon_date", Family: offer, Summary: "An offer ends within three days."},
	{Name: "offer_ending_soon_budget", Family: offer, Summary: "An offer has used 90% of its budget."},
	{Name: "offer_cashback_rate_increase", Family: offer, Summary: "An offer's rate went up."},

	{Name: "payout_success", Family: payout, Once: true, Summary: "A payout batch reached the program's account."},
	{Name: "payout_error", Family: payout, Summary: "A payout batch failed."},

	{Name: "ventilation_file_available", Family: file, Once: true, Summary: "A ventilation file can be downloaded."},

	{Name: "scrapping_error", Family: bridge.FamilyOther, Summary: "Deprecated: a bank synchronization failed."},
}

// stages follows Paylead's two lifecycles. It does not say which of the last two
// events of each comes first, so they share a stage.
var stages = map[string]int32{
	"reward_created": 1, "reward_validated": 2, "reward_paid_in": 3, "reward_paid_out": 3,
	"consumer_reward_validation": 1, "consumer_reward_pooled": 2, "consumer_reward_paid": 3, "consumer_reward_cancelled": 3,
}

// families gives the family of a catalogued or a new event by how its name begins.
var families = []struct{ prefix, family string }{
	{"reward_", reward},
	{"consumer_reward_", consumerReward},
	{"offer_", offer},
	{"new_offer_", offer},
	{"payout_", payout},
	{"ventilation_", file},
}

func familyOf(name string) string {
	for _, row := range families {
		if strings.HasPrefix(name, row.prefix) {
			return row.family
		}
	}
	return bridge.FamilyOther
}

// scenarios lists each lifecycle in the order in which it happens.
var scenarios = map[string][]bridge.Sample{
	"reward": {
		{Name: "reward_created"}, {Name: "consumer_reward_validation"}, {Name: "reward_validated"}, {Name: "consumer_reward_pooled"},
		{Name: "reward_paid_in"}, {Name: "reward_paid_out"}, {Name: "consumer_reward_paid"},
	},
}
