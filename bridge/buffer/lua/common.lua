-- This comes before each script.
local bytes = KEYS[1] -- hash: each queue's name to the memory that it takes

local replica_time = tonumber(table.remove(ARGV))

-- now is Redis's clock, so that the replicas' clocks need not agree. Some managed services refuse it to scripts.
local function now()
  local time = redis.pcall('TIME')
  if not time[1] then return replica_time end
  return tonumber(time[1]) * 1000 + math.floor(tonumber(time[2]) / 1000)
end

-- A full Redis refuses a script only if its first write could take memory.
local function ignore_maxmemory() redis.call('HDEL', bytes, '') end
