-- Ends leases, given as id, verdict and topics reached.
local lease, freed = tonumber(ARGV[2]), 0
ignore_maxmemory()
for i = 3, #ARGV, 3 do
  local id, verdict, reached = unpack(ARGV, i, i + 2)
  local held = redis.call('ZREM', leases, id) + redis.call('ZREM', stuck, id) > 0
  if verdict == 'remove' then
    freed = freed + cost(redis.call('HSTRLEN', entries, id))
    redis.call('HDEL', entries, id)
    redis.call('ZREM', order, id)
  elseif held and verdict == 'retry' then
    redis.call('RPUSH', retry, id .. reached)
  elseif held then
    redis.call('ZADD', stuck, now() + lease, id)
  end
end
if redis.call('EXISTS', entries, order) == 0 then
  redis.call('DEL', fresh, retry, leases, stuck)
  redis.call('HDEL', bytes, name)
elseif freed > 0 then
  redis.call('HINCRBY', bytes, name, -freed)
end
return 1
