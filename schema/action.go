package schema

// Action is what an event does, or tries to do, to a payment's money. It means the same for every provider.
type Action string

const (
	// ActionAuthorization reserves money, and moves none.
	ActionAuthorization Action = "authorization"
	// ActionCapture takes money. A sale is a capture.
	ActionCapture Action = "capture"
	// ActionCancellation ends what was not captured. An expiry is a cancellation.
	ActionCancellation Action = "cancellation"
	// ActionRefund gives money back.
	ActionRefund Action = "refund"
	// ActionDispute is a chargeback, or an inquiry that may become one.
	ActionDispute Action = "dispute"
)

// Result is how an Action stands. It can change: a refund may succeed and later fail.
type Result string

// A dispute is pending, won or lost. Any other action is pending, succeeded or failed.
const (
	ResultPending   Result = "pending"
	ResultSucceeded Result = "succeeded"
	ResultFailed    Result = "failed"
	ResultWon       Result = "won"
	ResultLost      Result = "lost"
)

// Results lists those that an action can have.
func (a Action) Results() []Result {
	if a == ActionDispute {
		return []Result{ResultPending, ResultWon, ResultLost}
	}
	return []Result{ResultPending, ResultSucceeded, ResultFailed}
}
