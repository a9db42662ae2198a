package schema_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/schema"
)

func TestTypePatterns(t *testing.T) {
	for pattern, want := range map[string]bool{
		"yuno.payment.pre_chargeback": true, "Payment.PRE_chargeback": true, "yuno": true, "yuno.payment": true, "payment": true,
		"*chargeback": true, "yuno.*.pre_*": true, "*": true,
		"pay": false, "chargeback": false, "yuno.payment.pre": false, "stripe.*": false, "*.refund": false, "*back*back": false,
	} {
		require.NoError(t, schema.Types{pattern}.Check())
		require.Equal(t, want, schema.Types{"other", pattern}.Match("yuno.payment.pre_chargeback"), pattern)
	}
	require.True(t, schema.Types{"shopify.orders*"}.Match("shopify.orders/paid"), "a slash is text like any other")
	for _, pattern := range []string{"", "yuno.?", "[a]"} {
		require.Error(t, schema.Types{pattern}.Check(), pattern)
	}
}
