-- Leases the next entries. Returns id, sealed bytes, topics reached and origin for each.
local lease, count, size, again = tonumber(ARGV[2]), tonumber(ARGV[3]), tonumber(ARGV[4]), ARGV[5] == '1'
ignore_maxmemory()
local time, taken = now(), {}

-- take leases as many of the items as fit, and returns how many that was.
local function take(items, holder, origin)
  for i, item in ipairs(items) do
    if count == 0 or size <= 0 then return i - 1 end
    local id, reached = string.sub(item, 1, 16), string.sub(item, 17)
    local entry = redis.call('HGET', entries, id)
    if entry or redis.call('ZSCORE', order, id) then
      entry = entry or ''
      redis.call('ZADD', holder, time + lease, id)
      for _, field in ipairs({id, entry, reached, origin}) do taken[#taken + 1] = field end
      count, size = count - 1, size - #entry
    else -- It was discarded.
      redis.call('ZREM', holder, id)
    end
  end
  return #items
end

local function take_due(set, origin)
  take(redis.call('ZRANGEBYSCORE', set, '-inf', time, 'LIMIT', 0, count), set, origin)
end

local function take_first(list, origin)
  local passed = take(redis.call('LRANGE', list, 0, count), leases, origin)
  if passed > 0 then redis.call('LTRIM', list, passed, -1) end
end

take_due(leases, 'fresh')
take_first(fresh, 'fresh')
if again then
  -- Each gets half at first, so that neither can keep the other waiting.
  local half = math.floor(count / 2)
  count = count - half
  take_due(stuck, 'stuck')
  count = count + half
  take_first(retry, 'retry')
end
return taken
