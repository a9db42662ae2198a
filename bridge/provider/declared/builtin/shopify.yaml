# Only the body is signed. The topic, the shop and the id are in headers, so they
# count only together with it. Shopify's newer events leave off the headers' X-.
name: shopify
retries: 2d
verify:
  signature: {from: "header:X-Shopify-Hmac-Sha256|Shopify-Hmac-Sha256", encoding: base64}
event:
  id: ["header:X-Shopify-Event-Id|Shopify-Event-Id", "header:X-Shopify-Webhook-Id|Shopify-Webhook-Id"]
  type: ["{header:Shopify-Topic}/{header:Shopify-Action}", "header:X-Shopify-Topic"]
  subject: [id, admin_graphql_api_id, "*.admin_graphql_api_id", "*.id",
    order_id, subscription_contract_id, customer_id, inventory_item_id, product_id, "*.product_id", collection_id, "*.collection_id"]
  scope: account
  time: "header:X-Shopify-Triggered-At|Shopify-Triggered-At"
  status: [financial_status, status]
  amount: [total_price, amount]
  currency: currency
  units: major
  account: "header:X-Shopify-Shop-Domain|Shopify-Shop-Domain"
  test: ["header:X-Shopify-Test", test]
  customerid: [customer.id, customer_id]
families:
  - {name: order, types: [orders/edited], subject: &edited order_edit.order_id, orderid: *edited, stateless: true}
  - {name: order, types: [orders/risk_*, orders/shopify_protect_*], orderid: order_id, stateless: true}
  - {name: order, types: [orders/*], orderid: id, substatus: fulfillment_status}
  - name: order # An order's transactions count as one payment.
    types: [order_transactions/*]
    orderid: order_id
    paymentid: order_id
    transactionid: id
    transactiontype: kind
    transactionamount: amount
    results: {pending: pending, succeeded: success, failed: [failure, error]}
    cases:
      - {when: 'kind == "authorization"', action: authorization}
      - {when: 'kind in ["sale", "capture"]', action: capture}
      - {when: 'kind == "void"', action: cancellation}
      - {when: 'kind == "refund"', action: refund}
  - name: order
    types: [disputes/*]
    orderid: order_id
    paymentid: order_id
    transactionid: id
    transactionamount: amount
    action: dispute
    results: {pending: [needs_response, under_review], won: [won, charge_refunded, prevented], lost: [lost, accepted]}
  - {name: order, types: [refunds/*, fulfillments/*], orderid: order_id}
  - {name: product, types: [products/*, variants/*, collections/*, inventory_*]}
  - {name: customer, types: [customers/*]}
samples:
  - summary: An order was paid.
    headers: &headers
      X-Shopify-Topic: orders/paid
      X-Shopify-Shop-Domain: example.myshopify.com
      X-Shopify-Event-Id: e1
      X-Shopify-Triggered-At: "2026-03-01T10:00:00.000Z"
      X-Shopify-Test: "true"
    body: |
      {"id": 9007199254740993, "name": "#1042", "financial_status": "paid", "fulfillment_status": null,
       "total_price": "24.90", "currency": "USD", "email": "payer@example.com", "line_items": [{"id": 1, "quantity": 1}]}
  - summary: A product changed.
    headers: {<<: *headers, X-Shopify-Topic: products/update}
    body: |
      {"id": 9007199254740995, "title": "Notebook", "status": "active"}
scenarios:
  payment:
    - headers: {<<: *headers, X-Shopify-Topic: order_transactions/create}
      body: |
        {"id": "$id-1", "order_id": "$id", "kind": "authorization", "status": "success", "amount": "100.00", "currency": "USD"}
    - headers: {<<: *headers, X-Shopify-Topic: order_transactions/create}
      body: |
        {"id": "$id-2", "order_id": "$id", "kind": "capture", "status": "success", "amount": "60.00", "currency": "USD"}
    - headers: {<<: *headers, X-Shopify-Topic: order_transactions/create}
      body: |
        {"id": "$id-3", "order_id": "$id", "kind": "refund", "status": "failure", "amount": "5.00", "currency": "USD"}
    - headers: {<<: *headers, X-Shopify-Topic: order_transactions/create}
      body: |
        {"id": "$id-4", "order_id": "$id", "kind": "refund", "status": "success", "amount": "20.00", "currency": "USD"}
