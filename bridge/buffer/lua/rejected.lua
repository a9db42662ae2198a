-- Keeps the rejected requests that are given as a name and sealed bytes, and removes those given with no
-- bytes. Then the oldest give way, until the rest are within the limits. Scores rise with each request.
local entries, order = KEYS[1], KEYS[2]
local max, now, lifetime = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])
local used = tonumber(redis.call('HGET', entries, 'bytes') or 0)
local last = tonumber(redis.call('HGET', entries, 'last') or 0)

local function cost(name, size) return math.floor(size * 1.25) + 2 * #name + 200 end

local function remove(name)
  if redis.call('ZREM', order, name) == 1 then
    used = used - cost(name, redis.call('HSTRLEN', entries, name))
    redis.call('HDEL', entries, name)
  end
end

for i = 4, #ARGV, 2 do
  local name, sealed = ARGV[i], ARGV[i + 1]
  if sealed == '' then
    remove(name)
  elseif cost(name, #sealed) <= max then
    last = math.max(last + 1, now)
    used = used + redis.call('ZADD', order, last, name) * cost(name, #sealed)
    redis.call('HSET', entries, name, sealed)
  end
end

for _ = 1, 5000 do -- A limit that was lowered takes several calls to reach.
  local oldest = redis.call('ZRANGEBYSCORE', order, '-inf', used > max and '+inf' or now - lifetime, 'LIMIT', 0, 1)[1]
  if not oldest then break end
  remove(oldest)
end

if redis.call('ZCARD', order) == 0 then used = 0 end
redis.call('HSET', entries, 'bytes', used, 'last', last)
-- This is for when no replica is left to remove them. The buffer works without the right to it.
redis.pcall('PEXPIRE', entries, lifetime)
redis.pcall('PEXPIRE', order, lifetime)
return used
