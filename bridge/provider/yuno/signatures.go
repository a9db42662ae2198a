package yuno

import (
	"time"

	"github.com/hookbus/hookbus/bridge/internal/signature"
)

var signatures = []signature.Scheme{
	{ // Yuno's own plugins take base64 or hex.
		Key:       signature.KeyFormat{Algorithm: signature.HMACSHA256},
		Signature: signature.Field{Header: signature.Header{"X-Hmac-Signature"}}, Lenient: true,
		Signed: signature.Layout("{body}"), Adjustable: true,
	},
	{ // The events of payment method domains.
		Key:       signature.KeyFormat{Algorithm: signature.HMACSHA256},
		Signature: signature.Field{Header: signature.Header{"X-Yuno-Signature"}, Split: ",", Prefix: "v1="}, Hex: true,
		Signed:    signature.Layout("{timestamp}.{body}"),
		Timestamp: signature.Field{Header: signature.Header{"X-Yuno-Signature"}, Split: ",", Prefix: "t="},
		Tolerance: 8 * 24 * time.Hour, // It outlasts the retries, which may not be signed anew.
	},
}
