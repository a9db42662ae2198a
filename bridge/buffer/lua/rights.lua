-- Tries every command that the buffer uses on a scratch key, and returns those
-- that failed. It begins with DEL, so it also passes on a Redis that is full.
local key, refused = KEYS[1], {}
local deleted = redis.pcall('DEL', key)
if type(deleted) == 'table' then
  if string.find(deleted.err, 'READONLY') then return deleted end
  return {'+del'}
end
for _, command in ipairs({
  {'hset', key, 'a', 1}, {'hincrby', key, 'a', 1}, {'hget', key, 'a'}, {'hstrlen', key, 'a'}, {'hgetall', key}, {'hdel', key, 'a'},
  {'zadd', key, 1, 'a'}, {'zscore', key, 'a'}, {'zcard', key}, {'zrangebyscore', key, 0, 1}, {'zrem', key, 'a'},
  {'rpush', key, 'a'}, {'lrange', key, 0, 0}, {'ltrim', key, 1, 0}, {'exists', key}, {'time'},
}) do
  local reply = redis.pcall(unpack(command))
  if type(reply) == 'table' and reply.err then refused[#refused + 1] = '+' .. command[1] end
  redis.call('DEL', key)
end
return refused
