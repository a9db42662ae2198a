package yuno_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/schema/payment"
)

// statusTable has each row of Yuno's table of payment statuses: the status, the sub-status, and the
// transaction's type and status. Then come the action, the result, and the state of a payment with only that event.
const statusTable = `
CREATED      CREATED                       -               -         | capture pending pending
READY_TO_PAY CREATED                       PURCHASE        CREATED   | capture pending pending
READY_TO_PAY CREATED                       PURCHASE        SUCCEEDED | capture pending pending
PENDING      AUTHORIZED                    AUTHORIZE       SUCCEEDED | authorization succeeded authorized
PENDING      IN_PROCESS                    PURCHASE        CREATED   | capture pending pending
PENDING      WAITING_ADDITIONAL_STEP       PURCHASE        PENDING   | capture pending pending
PENDING      WAITING_ADDITIONAL_STEP       AUTHORIZE       PENDING   | authorization pending pending
PENDING      PENDING_PROVIDER_CONFIRMATION PURCHASE        PENDING   | capture pending pending
PENDING      PENDING_FRAUD_REVIEW          FRAUD_SCREENING PENDING   | pending
PENDING      PENDING_OTP_COMPLETION        PURCHASE        PENDING   | capture pending pending
VERIFIED     VERIFIED                      VERIFY          SUCCEEDED | authorization succeeded authorized
EXPIRED      EXPIRED                       PURCHASE        EXPIRED   | cancellation succeeded canceled
EXPIRED      EXPIRED                       AUTHORIZE       EXPIRED   | cancellation succeeded canceled
REJECTED     REJECTED                      PURCHASE        REJECTED  | capture failed failed
REJECTED     REJECTED                      CAPTURE         ERROR     | capture failed failed
DECLINED     DECLINED                      PURCHASE        DECLINED  | capture failed failed
DECLINED     DECLINED                      CAPTURE         DECLINED  | capture failed failed
DECLINED     FRAUD_DECLINED                FRAUD_SCREENING DECLINED  | authorization failed failed
SUCCEEDED    PARTIALLY_APPROVED            PURCHASE        SUCCEEDED | capture succeeded paid
SUCCEEDED    APPROVED                      PURCHASE        SUCCEEDED | capture succeeded paid
SUCCEEDED    APPROVED                      THREE_D_SECURE  SUCCEEDED | pending
SUCCEEDED    CAPTURED                      CAPTURE         SUCCEEDED | capture succeeded paid
SUCCEEDED    PARTIALLY_CAPTURED            CAPTURE         SUCCEEDED | capture succeeded paid
SUCCEEDED    APPROVED                      REFUND          ERROR     | refund failed pending incomplete
SUCCEEDED    APPROVED                      REFUND          DECLINED  | refund failed pending incomplete
SUCCEEDED    APPROVED                      CHARGEBACK      DECLINED  | dispute won pending incomplete
SUCCEEDED    APPROVED                      CHARGEBACK      WON       | dispute won pending incomplete
SUCCEEDED    APPROVED                      CHARGEBACK      REVIEW_WON| dispute won pending incomplete
SUCCEEDED    PARTIALLY_REFUNDED            REFUND          SUCCEEDED | refund succeeded partially_refunded incomplete
SUCCEEDED    PARTIALLY_CHARGEBACKED        CHARGEBACK      SUCCEEDED | dispute lost charged_back incomplete
SUCCEEDED    FRAUD_DECLINED                FRAUD_SCREENING DECLINED  | paid incomplete
SUCCEEDED    REFUND_RETRY_IN_PROCESS       REFUND          DECLINED  | refund pending pending incomplete
SUCCEEDED    CAPTURE_RETRY_IN_PROCESS      CAPTURE         DECLINED  | capture pending pending
SUCCEEDED    CAPTURE_RETRY_PROCESS_FAILED  CAPTURE         DECLINED  | capture failed failed
REFUNDED     PENDING_PROVIDER_CONFIRMATION REFUND          PENDING   | refund pending pending incomplete
REFUNDED     REFUNDED                      REFUND          SUCCEEDED | refund succeeded refunded incomplete
CANCELED     PENDING_PROVIDER_CONFIRMATION CANCEL          PENDING   | cancellation pending pending
CANCELED     CANCELED                      CANCEL          SUCCEEDED | cancellation succeeded canceled
IN_DISPUTE   RECEIVED                      CHARGEBACK      CREATED   | dispute pending disputed incomplete
IN_DISPUTE   PENDING_REVIEW                CHARGEBACK      PENDING   | dispute pending disputed incomplete
CHARGEBACK   LOST                          CHARGEBACK      PREVENTED | dispute lost charged_back incomplete
CHARGEBACK   LOST                          CHARGEBACK      LOST      | dispute lost charged_back incomplete
ERROR        ERROR                         PURCHASE        ERROR     | capture failed failed
ERROR        TIMEOUT                       PURCHASE        ERROR     | capture failed failed
ERROR        PENDING_REVERSE               PURCHASE        SUCCEEDED | capture failed failed
ERROR        REVERSED_BY_TIMEOUT           PURCHASE        SUCCEEDED | capture failed failed
FRAUD        FRAUD_VERIFIED                FRAUD_SCREENING SUCCEEDED | pending`

func TestEveryRowOfTheStatusTableMeansWhatYunoSays(t *testing.T) {
	for row := range strings.Lines(statusTable[1:]) {
		given, want, _ := strings.Cut(row, "|")
		words, amount := strings.Fields(given), 100
		if strings.HasPrefix(words[1], "PARTIALLY") {
			amount = 40
		}
		transaction, shapes := "null", []string{`{"type":"payment","type_event":"payment.purchase","data":{"payment":%s}}`}
		if words[2] != "-" {
			transaction = fmt.Sprintf(`{"id":"t","type":%q,"status":%q,"amount":%d}`, words[2], words[3], amount)
			shapes = append(shapes, `{"payment":%s}`)
		}
		for _, shape := range shapes {
			e := parse(fmt.Sprintf(shape, fmt.Sprintf(`{"id":"p","status":%q,"sub_status":%q,"updated_at":"2026-03-01T10:00:00Z",
				"amount":{"currency":"USD","value":100,"captured":0,"refunded":0},"transactions":%s}`, words[0], words[1], transaction)))
			p := payment.Fold(*e)[0]
			got := fmt.Sprint(e.Action, " ", e.Result, " ", p.State, map[bool]string{true: " incomplete"}[p.Incomplete])
			require.Equal(t, strings.Fields(want), strings.Fields(got), given)
			if e.Action == "capture" && e.Result == "succeeded" {
				require.EqualValues(t, fmt.Sprint(amount, ".00"), p.Captured, given)
			}
		}
	}
}

func TestAnUnreferencedRefundIsARefundOfNoPayment(t *testing.T) {
	e := parse(`{"type_event":"unreferenced_refund.succeeded","data":{"id":"u","status":"SUCCEEDED","amount":{"currency":"USD","value":25}}}`)
	require.Equal(t, "refund succeeded u 25.00 ", fmt.Sprint(e.Action, " ", e.Result, " ", e.TransactionID, " ", e.TransactionAmount, " ", e.PaymentID))
}
