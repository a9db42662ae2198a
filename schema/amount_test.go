package schema_test

import (
	"math/big"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/hookbus/hookbus/schema"
)

func TestAmountsArePaddedAndNeverRounded(t *testing.T) {
	for _, c := range []struct {
		number   string
		scale    int
		currency string
		want     schema.Amount
	}{
		{"24.9", 0, "USD", "24.90"}, {"24.9000", 0, "USD", "24.90"}, {"2.49E+1", 0, "USD", "24.90"}, {"1.2345", 0, "USD", "1.2345"},
		{"1458", 0, "CLP", "1458"}, {"1458.0", 0, "CLP", "1458"}, {"1e3", 0, "KWD", "1000.000"}, {"1.50", 0, "", "1.5"},
		{"5", 2, "EUR", "0.05"}, {"-1050", 2, "EUR", "-10.50"}, {"50000", 2, "ISK", "500"}, {"-0.0", 2, "USD", "0.00"}, {"0e99", 0, "JPY", "0"},
		{"9007199254740993.01", 0, "USD", "9007199254740993.01"},
		{"1e18", 0, "USD", ""}, {"1e-19", 0, "USD", ""}, {"1e999999999", 0, "USD", ""}, {"", 0, "USD", ""}, {".", 0, "USD", ""},
		{"1,50", 0, "EUR", ""}, {"1.2.3", 0, "USD", ""}, {"NaN", 0, "USD", ""}, {"0x10", 0, "USD", ""}, {"--1", 0, "USD", ""},
	} {
		require.Equal(t, c.want, schema.ParseAmount(c.number, c.scale, c.currency), c)
	}
}

func TestAnAmountHasTheValueOfItsNumber(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		number := rapid.StringMatching(`-?[0-9]{1,9}(\.[0-9]{1,9})?([eE][-+]?[0-9])?`).Draw(t, "number")
		amount := schema.ParseAmount(number, 0, "USD")
		want, _ := new(big.Rat).SetString(number)
		require.Zero(t, want.Cmp(amount.Rat()), amount)
		require.Regexp(t, `^-?(0|[1-9]\d*)\.\d\d(\d*[1-9])?$`, amount)
	})
}

func TestMinorUnitsAreExactOrAbsent(t *testing.T) {
	for _, c := range []struct {
		amount   schema.Amount
		currency string
		want     int64
		ok       bool
	}{
		{"24.90", "USD", 2490, true}, {"1458", "CLP", 1458, true}, {"-1.500", "KWD", -1500, true}, {"0.00", "USD", 0, true},
		{"1.2345", "USD", 0, false}, {"", "USD", 0, false}, {"1", "ABC", 0, false}, {"999999999999999999.00", "USD", 0, false},
	} {
		whole := schema.Event{Amount: c.amount, TransactionAmount: "7", Currency: c.currency}
		part := schema.Event{Amount: "7", TransactionAmount: c.amount, Currency: c.currency}
		for _, minorUnits := range []func() (int64, bool){whole.MinorUnits, part.TransactionMinorUnits} {
			units, ok := minorUnits()
			require.Equal(t, []any{c.want, c.ok}, []any{units, ok}, c)
		}
	}
	require.Nil(t, schema.Amount("").Rat())
}
