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
families:
  - {name: order, types: [orders/*], orderid: id, substatus: fulfillment_status}
  - {name: order, types: [refunds/*, order_transactions/*, fulfillments/*, disputes/*], orderid: order_id}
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
