-- Stores entries, given as id, time of receipt, sealed bytes and topics reached.
-- Returns, for each, 1 if the queue has the event and 0 if there was no room.
local scope, configured, max, share = ARGV[2], ARGV[3], tonumber(ARGV[4]), tonumber(ARGV[5])
local readable = ARGV[6] -- how the entries begin that this replica can open, five bytes each

-- The shares together are half of max. The other half is first come, first served.
local own, total, common = 0, 0, 0
local all = redis.call('HGETALL', bytes)
for i = 1, #all, 2 do
  local endpoint, its_scope = string.match(all[i], '^([^/]*)(.*)$')
  local used = tonumber(all[i + 1])
  if its_scope == scope then
    total = total + used
    if all[i] == name then
      own = used
    elseif string.find(configured, ' ' .. endpoint .. ' ', 1, true) then
      common = common + math.max(used - share, 0)
    else
      common = common + used
    end
  end
end
local room = math.min(share + math.max(max / 2 - common, 0) - own, max - total)

local function can_be_published(id, entry)
  for i = 1, #readable, 5 do
    if string.sub(readable, i, i + 4) == string.sub(entry, 1, 5) then
      return not redis.call('ZSCORE', stuck, id)
    end
  end
  return false
end

local results, added = {}, 0
for i = 7, #ARGV, 4 do
  local id, received, entry, reached = unpack(ARGV, i, i + 3)
  local old = redis.call('HGET', entries, id) or ''
  local growth = cost(#entry) - cost(#old)
  if can_be_published(id, old) then
    results[#results + 1] = 1
  elseif added + growth > room then
    results[#results + 1] = 0
  else
    -- The push is first, so that a full Redis refuses it, and so that no entry is ever outside the queue.
    redis.call('RPUSH', fresh, id .. reached)
    redis.call('ZADD', order, received, id)
    redis.call('HSET', entries, id, entry)
    if old ~= '' then redis.call('ZREM', stuck, id) end
    added, results[#results + 1] = added + growth, 1
  end
end
if added ~= 0 then redis.call('HINCRBY', bytes, name, added) end
return results
