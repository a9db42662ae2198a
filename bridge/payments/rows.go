package payments

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"time"

	"github.com/hookbus/hookbus/schema"
	"github.com/hookbus/hookbus/schema/payment"
)

// row is a payment as the tables have it. Its Events are not set.
type row struct {
	payment.Change
	// digest is of all that a new version is made for.
	digest string
	// stored is set where the tables have this version or an earlier one.
	stored bool
}

func digestOf(change *payment.Change) string {
	sum := sha256.Sum256([]byte(asJSON(&change.Payment) + change.MergedInto))
	return hex.EncodeToString(sum[:16])
}

var paymentColumns = columns(`key, provider, paymentid, account, environment, orderid, customerid, state, currency,
	amount {amount}, captured {amount}, refunded {amount}, disputed {amount}, chargedback {amount}, incomplete boolean,
	mergedinto, version bigint, previous, created {time}, updated {time}, changed {time}, digest`)

// fields points to what each of paymentColumns holds.
func (r *row) fields() []any {
	return []any{
		&r.Key, &r.Provider, &r.PaymentID, &r.Account, (*string)(&r.Environment), &r.OrderID, &r.CustomerID, (*string)(&r.State), &r.Currency,
		&r.Amount, &r.Captured, &r.Refunded, &r.Disputed, &r.ChargedBack, &r.Incomplete,
		&r.MergedInto, &r.Version, (*string)(&r.Previous), &r.Created, &r.Updated, &r.Changed, &r.digest,
	}
}

// The first two of transactionColumns say whose it is, and transactionFields has the rest.
var transactionColumns = columns("key, position integer, action, transactionid, result, amount {amount}, currency, time {time}")

func transactionFields(t *payment.Transaction) []any {
	return []any{(*string)(&t.Action), &t.ID, (*string)(&t.Result), &t.Amount, &t.Currency, &t.Time}
}

func format(fields ...any) []string {
	texts := make([]string, len(fields))
	for i, field := range fields {
		switch field := field.(type) {
		case *string:
			texts[i] = *field
		case *schema.Amount:
			texts[i] = string(*field)
		case *int64:
			texts[i] = strconv.FormatInt(*field, 10)
		case *time.Time:
			texts[i] = formatTime(*field)
		case *bool:
			if texts[i] = "0"; *field {
				texts[i] = "1"
			}
		}
	}
	return texts
}

// parse is the reverse of format. The columns' types leave nothing that it could fail to read.
func parse(texts []string, fields ...any) {
	for i, field := range fields {
		switch field := field.(type) {
		case *string:
			*field = texts[i]
		case *schema.Amount:
			*field = schema.Amount(texts[i])
		case *int64:
			*field, _ = strconv.ParseInt(texts[i], 10, 64)
		case *time.Time:
			*field = parseTime(texts[i])
		case *bool:
			*field, _ = strconv.ParseBool(texts[i])
		}
	}
}

// readRows returns payments by their keys, without their transactions.
func (s statements) readRows(ctx context.Context, keys []string) (map[string]*row, error) {
	rows := map[string]*row{}
	return rows, s.query(ctx, func(texts []string) error {
		r := &row{stored: true}
		parse(texts, r.fields()...)
		rows[r.Key] = r
		return nil
	}, "SELECT "+joined(paymentColumns, "%s")+" FROM payments WHERE key {in $1}", keys)
}

func (s statements) writeRows(ctx context.Context, rows []*row) error {
	var added, changed, transactions [][]string
	var changedKeys []string
	for _, r := range rows {
		if r.stored {
			changed, changedKeys = append(changed, format(r.fields()...)), append(changedKeys, r.Key)
		} else {
			added = append(added, format(r.fields()...))
		}
		for i := range r.Transactions {
			transactions = append(transactions, append([]string{r.Key, strconv.Itoa(i + 1)}, format(transactionFields(&r.Transactions[i])...)...))
		}
	}
	if len(changed) > 0 {
		if err := s.exec(ctx, "DELETE FROM transactions WHERE key {in $1}", changedKeys); err != nil {
			return err
		}
	}
	if err := s.upsert(ctx, "payments", paymentColumns, changed); err != nil {
		return err
	}
	if err := s.insert(ctx, "payments", paymentColumns, added, ""); err != nil {
		return err
	}
	return s.insert(ctx, "transactions", transactionColumns, transactions, "")
}
