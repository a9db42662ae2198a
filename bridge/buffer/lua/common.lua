-- This comes before each script. All of them work on one endpoint's queue.
local bytes   = KEYS[1] -- hash: each queue's name to the memory that it takes
local entries = KEYS[2] -- hash: event id to sealed entry
local order   = KEYS[3] -- sorted set: every id, by time of receipt
-- An id is also in one of these four. In the lists, its 16 bytes are followed by
-- the topics that already have their copy of the event.
local fresh   = KEYS[4] -- list: not tried yet
local retry   = KEYS[5] -- list: tried, and Kafka did not take it
local leases  = KEYS[6] -- sorted set: being published, by when another replica may take it
local stuck   = KEYS[7] -- sorted set: could not be opened, by when to try again
local name    = ARGV[1]

-- cost is the memory for an entry of some length: the allocator's size class
-- for it, and the id's place in the hash, the sorted set and a list.
local function cost(length)
  if length == 0 then return 0 end
  local size, step = length + 10, 16
  while step * 8 < size do step = step * 2 end
  return math.ceil(size / step) * step + 220
end

-- now is Redis's clock, so that the replicas' clocks need not agree.
local function now()
  local time = redis.call('TIME')
  return tonumber(time[1]) * 1000 + math.floor(tonumber(time[2]) / 1000)
end

-- A full Redis refuses a script only if its first write could take memory.
local function ignore_maxmemory() redis.call('HDEL', bytes, '') end
