package schema

import (
	"math/big"
	"strconv"
	"strings"
)

// maxDigits is how many digits an amount may have on each side of its point.
const maxDigits = 18

// Amount is an exact amount of money in major units, such as "24.90". It has at
// least its currency's decimal places, and more only where they are not zero, so
// two amounts in one currency are equal exactly when their texts are. The empty
// Amount is an absent one.
type Amount string

// ParseAmount reads a decimal number in any spelling, such as 24.9, 24.900 or
// 2.49e1, and divides it by ten to the power of scale: 0 reads major units and
// 2 reads cents. It never rounds. It returns the empty Amount for anything but
// a number with up to 18 digits on each side of its point.
func ParseAmount(number string, scale int, currency string) Amount {
	negative, digits, places, ok := readDecimal(number)
	if digits == "" {
		negative, places, scale = false, 0, 0
	}
	places += scale
	whole := len(digits) - places
	if !ok || whole > maxDigits || places > maxDigits {
		return ""
	}
	padded, _ := CurrencyDigits(currency)
	text := make([]byte, 0, len("-.")+2*maxDigits)
	if negative {
		text = append(text, '-')
	}
	for i := min(0, whole-1); i < whole+max(places, padded); i++ {
		if i == whole {
			text = append(text, '.')
		}
		if 0 <= i && i < len(digits) {
			text = append(text, digits[i])
		} else {
			text = append(text, '0')
		}
	}
	return Amount(text)
}

// readDecimal splits a number into its significant digits, and the number of
// places by which its point lies before their end. Zero has no digits.
func readDecimal(number string) (negative bool, digits string, places int, ok bool) {
	if number, negative = strings.CutPrefix(number, "-"); !negative {
		number = strings.TrimPrefix(number, "+")
	}
	if i := strings.IndexAny(number, "eE"); i >= 0 {
		exponent, err := strconv.ParseInt(number[i+1:], 10, 16)
		if err != nil {
			return false, "", 0, false
		}
		number, places = number[:i], -int(exponent)
	}
	whole, fraction, _ := strings.Cut(number, ".")
	all := whole + fraction
	if all == "" || strings.ContainsFunc(all, func(r rune) bool { return r < '0' || r > '9' }) {
		return false, "", 0, false
	}
	digits = strings.TrimRight(all, "0")
	return negative, strings.TrimLeft(digits, "0"), places + len(fraction) - (len(all) - len(digits)), true
}

// MinorUnits returns the amount in its currency's minor units, such as cents.
// It reports false where that would be a guess or a rounding: the amount is
// absent, the currency unknown, or the result a fraction or beyond an int64.
func (a Amount) MinorUnits(currency string) (int64, bool) {
	digits, known := CurrencyDigits(currency)
	units, err := strconv.ParseInt(string(ParseAmount(string(a), -digits, "")), 10, 64)
	if !known || err != nil {
		return 0, false
	}
	return units, true
}

// Rat returns the amount's exact value, or nil if it is absent.
func (a Amount) Rat() *big.Rat {
	value, _ := new(big.Rat).SetString(string(ParseAmount(string(a), 0, "")))
	return value
}

// MinorUnits returns the event's Amount in minor units; see Amount.MinorUnits.
func (e *Event) MinorUnits() (int64, bool) { return e.Amount.MinorUnits(e.Currency) }

// TransactionMinorUnits returns the event's TransactionAmount in minor units; see Amount.MinorUnits.
func (e *Event) TransactionMinorUnits() (int64, bool) {
	return e.TransactionAmount.MinorUnits(e.Currency)
}
