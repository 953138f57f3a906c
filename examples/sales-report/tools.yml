tools:
  sql:
    database: SALES_URL
    private_data: false  # everyone may see sales totals, so the report stays in the thread
    untrusted: false
