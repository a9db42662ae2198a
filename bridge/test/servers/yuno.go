package servers

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// YunoAccount is the account of the payments that Yuno makes up.
const YunoAccount = "shop"

// Yuno stands in for Yuno's books and its API, for payments of 100.00. It is safe for concurrent use.
type Yuno struct {
	// API is the value of an endpoint's api key.
	API string
	// Fetches counts the requests for a resource.
	Fetches atomic.Int64

	mu        sync.Mutex
	payments  map[string]*yunoPayment
	resources map[string]string
	reports   [][]byte
}

type yunoPayment struct {
	ID        string `json:"id"`
	Account   string `json:"account_id"`
	Status    string `json:"status"`
	UpdatedAt string `json:"updated_at"`
	Amount    struct {
		Currency string `json:"currency"`
		Value    int    `json:"value"`
		Refunded int    `json:"refunded"`
	} `json:"amount"`
	Payer   map[string]string `json:"customer_payer"`
	Latest  YunoTransaction   `json:"transactions"`
	History []YunoTransaction `json:"transactions_history,omitempty"`
}

// YunoTransaction is a step in a payment's life.
type YunoTransaction struct {
	ID     string `json:"id"`
	Type   string `json:"type"`
	Status string `json:"status"`
	Amount int    `json:"amount"`
	// UpdatedAt is now by default.
	UpdatedAt string `json:"updated_at"`
}

// YunoTime spells a time as Yuno does.
func YunoTime(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000000Z") }

// StartYuno starts the API, and the host of its reports, which must never see a key.
func StartYuno(t testing.TB) *Yuno {
	y := &Yuno{payments: map[string]*yunoPayment{}, resources: map[string]string{}}
	files := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Empty(t, r.Header.Get("Private-Secret-Key")+r.Header.Get("Public-Api-Key")+r.Header.Get("X-Organization-Code"))
		number, _ := strconv.Atoi(path.Base(r.URL.Path))
		y.mu.Lock()
		defer y.mu.Unlock()
		_, _ = w.Write(y.reports[number])
	}))
	t.Cleanup(files.Close)
	routes := http.NewServeMux()
	routes.HandleFunc("GET /v1/reports/list", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "[]") })
	routes.HandleFunc("POST /v1/reports", y.orderReport)
	routes.HandleFunc("GET /v1/reports/{id}", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"status":"SUCCEEDED"}`) })
	routes.HandleFunc("GET /v2/reports/{id}/download", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"type":"PAYMENTS","download_link":"%s/%s","status":"AVAILABLE"}`, files.URL, r.PathValue("id"))
	})
	routes.HandleFunc("GET /v1/{kind}/{id}", y.fetch)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Public-Api-Key")+r.Header.Get("Private-Secret-Key")+r.Header.Get("X-Organization-Code") != "publicprivateorg" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		y.mu.Lock()
		defer y.mu.Unlock()
		routes.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	y.API = fmt.Sprintf("{url: %q, key: public, secret: private, organization: org, rate: 200}", server.URL)
	return y
}

// Transact enters a transaction in the books, and returns its webhook.
func (y *Yuno) Transact(id string, transaction YunoTransaction) string {
	y.mu.Lock()
	defer y.mu.Unlock()
	p := cmp.Or(y.payments[id], &yunoPayment{ID: id, Account: YunoAccount, Payer: map[string]string{"email": "payer@example.com"}})
	y.payments[id], transaction.UpdatedAt = p, cmp.Or(transaction.UpdatedAt, YunoTime(time.Now()))
	p.Amount.Currency, p.Amount.Value, p.Status, p.UpdatedAt = "EUR", 100, transaction.Status, transaction.UpdatedAt
	if transaction.Type == "REFUND" {
		p.Amount.Refunded += transaction.Amount
	}
	p.Latest, p.History = transaction, append(p.History, transaction)
	sent := *p
	sent.History = nil
	text, _ := json.Marshal(sent) // It has only texts and numbers.
	return fmt.Sprintf(`{"account_id":%q,"type":"payment","type_event":"payment.%s","data":{"payment":%s}}`, YunoAccount, strings.ToLower(transaction.Type), text)
}

// Set gives the answer at a path such as /v1/subscriptions/s1.
func (y *Yuno) Set(path, answer string) {
	y.mu.Lock()
	defer y.mu.Unlock()
	y.resources[path] = answer
}

func (y *Yuno) fetch(w http.ResponseWriter, r *http.Request) {
	y.Fetches.Add(1)
	if p := y.payments[r.PathValue("id")]; p != nil {
		_ = json.NewEncoder(w).Encode(p)
	} else if answer := y.resources[r.URL.Path]; answer != "" {
		fmt.Fprint(w, answer)
	} else {
		w.WriteHeader(http.StatusNotFound)
	}
}

func (y *Yuno) orderReport(w http.ResponseWriter, r *http.Request) {
	var order map[string]string
	if json.NewDecoder(r.Body).Decode(&order) != nil || order["type"] != "PAYMENTS" || len(order["start_date"]) != 24 || len(order["updated_at_end"]) != 27 {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	table, _ := archive.Create("payments.csv") // It is in memory.
	fmt.Fprintln(table, "account_code;payment_id;status;amount_value;updated_at")
	for id, p := range y.payments {
		if order["account_id"] == p.Account && order["updated_at_start"] <= p.UpdatedAt && p.UpdatedAt <= order["updated_at_end"] {
			fmt.Fprintf(table, "%s;%s;%s;1.000.000;%s\n", p.Account, id, p.Status, p.UpdatedAt)
		}
	}
	_ = archive.Close()
	w.WriteHeader(http.StatusCreated)
	fmt.Fprintf(w, `{"id":"%d","type":"PAYMENTS","status":"IN_PROCESS"}`, len(y.reports))
	y.reports = append(y.reports, file.Bytes())
}
