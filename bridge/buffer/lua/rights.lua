-- Tries every command that the buffer uses on a scratch key, and returns those
-- that the ACL forbids, or else any other error. It begins with DEL, so it also passes on a Redis that is full.
local key, refused = KEYS[1], {}
local function failed(reply) return type(reply) == 'table' and reply.err end
local function forbidden(err) return string.find(err, 'NOPERM') or string.find(err, 'ACL') or string.find(err, 'The user executing the script') end

local deleted = redis.pcall('DEL', key)
if failed(deleted) then return forbidden(deleted.err) and {'+del'} or deleted end
for _, command in ipairs({
  {'hset', key, 'a', 1}, {'hincrby', key, 'a', 1}, {'hget', key, 'a'}, {'hstrlen', key, 'a'}, {'hgetall', key}, {'hdel', key, 'a'},
  {'zadd', key, 1, 'a'}, {'zscore', key, 'a'}, {'zcard', key}, {'zrangebyscore', key, 0, 1}, {'zrem', key, 'a'},
  {'rpush', key, 'a'}, {'lrange', key, 0, 0}, {'ltrim', key, 1, 0}, {'exists', key},
}) do
  local reply = redis.pcall(unpack(command))
  redis.call('DEL', key)
  if failed(reply) and not forbidden(reply.err) then return reply end
  if failed(reply) then refused[#refused + 1] = '+' .. command[1] end
end
return refused
