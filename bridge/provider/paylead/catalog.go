package paylead

import "github.com/hookbus/hookbus/bridge/provider"

// newOffer has no resource id, so two offers have the same body.
const newOffer = "new_offer_available"

var catalog = []provider.EventType{
	{Name: "reward_created", Once: true, Summary: "A reward awaits validation."},
	{Name: "reward_validated", Once: true, Summary: "Paylead guarantees the reward."},
	{Name: "reward_paid_in", Once: true, Summary: "The merchant has paid Paylead."},
	{Name: "reward_paid_out", Once: true, Summary: "Paylead has paid the program."},

	{Name: "consumer_reward_validation", Once: true, Summary: "The consumer sees the reward as pending."},
	{Name: "consumer_reward_pooled", Once: true, Summary: "The reward is in the consumer's pool."},
	{Name: "consumer_reward_paid", Once: true, Summary: "The consumer was paid."},
	{Name: "consumer_reward_cancelled", Once: true, Summary: "The reward was cancelled."},

	{Name: newOffer, Summary: "An offer was published. The body does not say which."},
	{Name: "offer_ending_soon_date", Summary: "An offer ends within three days."},
	{Name: "offer_ending_soon_budget", Summary: "An offer has used 90% of its budget."},
	{Name: "offer_cashback_rate_increase", Summary: "An offer's rate went up."},

	{Name: "payout_success", Once: true, Summary: "A payout batch reached the program's account."},
	{Name: "payout_error", Summary: "A payout batch failed."},

	{Name: "ventilation_file_available", Once: true, Summary: "A ventilation file can be downloaded."},

	{Name: "scrapping_error", Summary: "Deprecated: a bank synchronization failed."},
}

// stages follows Paylead's two lifecycles. It does not say which of the last two
// events of each comes first, so they share a stage.
var stages = map[string]int32{
	"reward_created": 1, "reward_validated": 2, "reward_paid_in": 3, "reward_paid_out": 3,
	"consumer_reward_validation": 1, "consumer_reward_pooled": 2, "consumer_reward_paid": 3, "consumer_reward_cancelled": 3,
}

var families = []provider.Family{
	{Name: "reward", Types: []string{"reward_*"}},
	{Name: "consumer_reward", Types: []string{"consumer_reward_*"}},
	{Name: "offer", Types: []string{"offer_*", "new_offer_*"}},
	{Name: "payout", Types: []string{"payout_*"}},
	{Name: "file", Types: []string{"ventilation_*"}},
}

// scenarios lists each lifecycle in the order in which it happens.
var scenarios = map[string][]provider.Sample{
	"reward": {
		{Name: "reward_created"}, {Name: "consumer_reward_validation"}, {Name: "reward_validated"}, {Name: "consumer_reward_pooled"},
		{Name: "reward_paid_in"}, {Name: "reward_paid_out"}, {Name: "consumer_reward_paid"},
	},
}
