function init(args)
  wrk.method = "POST"
  wrk.body = args[1]
end

function done(summary)
  local errors = summary.errors
  local failed = errors.connect + errors.read + errors.write + errors.status + errors.timeout
  print(string.format('{"requests":%d,"micros":%d,"failed":%d}', summary.requests, summary.duration, failed))
end
