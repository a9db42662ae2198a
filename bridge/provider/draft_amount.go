package provider

import (
	"strings"

	"github.com/hookbus/hookbus/bridge/internal/jsonpass"
	"github.com/hookbus/hookbus/schema"
)

// SetCurrency sets the currency to the first of the values that has three
// letters. Call it before setting an amount, which is padded to suit it.
func (d *Draft) SetCurrency(values ...jsonpass.Value) {
	for _, value := range values {
		code := strings.TrimSpace(value.Text())
		if len(code) == 3 && !strings.ContainsFunc(code, func(r rune) bool { return r|' ' < 'a' || r|' ' > 'z' }) {
			d.Currency = strings.ToUpper(code)
			d.From(&d.Currency, value)
			return
		}
	}
}

// SetAmount sets one of the draft's amounts to the first of the values that is
// an amount in major units, as a number or a string.
func (d *Draft) SetAmount(attribute *schema.Amount, values ...jsonpass.Value) {
	d.setAmount(attribute, 0, values)
}

// SetMinorAmount is SetAmount for minor units. exceptions has the decimal places
// of the currencies in which the provider departs from ISO 4217. With a currency
// that is in neither, the amount stays absent.
func (d *Draft) SetMinorAmount(attribute *schema.Amount, exceptions map[string]int, values ...jsonpass.Value) {
	digits, known := exceptions[d.Currency]
	if !known {
		digits, known = schema.CurrencyDigits(d.Currency)
	}
	if known {
		d.setAmount(attribute, digits, values)
	}
}

func (d *Draft) setAmount(attribute *schema.Amount, scale int, values []jsonpass.Value) {
	for _, value := range values {
		if *attribute = schema.ParseAmount(strings.TrimSpace(value.Text()), scale, d.Currency); *attribute != "" {
			d.From(attribute, value)
			return
		}
	}
}
