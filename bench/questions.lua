-- Questions for wrk, about the users and names of made_up_log. Its argument is their kind.

local function task(age)
    local steps = {}
    for step = 1, age do
        steps[step] = string.format("%.2f", 0.5 + math.random())
    end
    return string.format('{"name": "task%d", "request": 4, "cpu": [%s]}', math.random(0, 4),
                         table.concat(steps, ","))
end

local function node(name, count)
    local tasks = {}
    for place = 1, count do
        tasks[place] = task(12)
    end
    return string.format('{"name": "%s", "cores": 32, "tasks": [%s], "power": ' ..
                         '[{"load": 0, "watts": 90}, {"load": 1, "watts": %d}]}', name,
                         table.concat(tasks, ","), math.random(200, 400))
end

local function job(user)
    return string.format('{"user": "%s", "name": "task%d", "cpus": %d, "limit": %d}', user,
                         math.random(0, 4), 2 ^ math.random(0, 6), 240 * 2 ^ math.random(0, 7))
end

local kinds = {
    nothing = function() return "/v1/forecast", '{"tasks": []}' end,
    ["run-time"] = function() return "/v1/run-time", job("u" .. math.random(0, 199)) end,
    strangers = function() return "/v1/run-time", job("v" .. math.random(1e9)) end,
    forecast = function() return "/v1/forecast", '{"tasks": [' .. task(24) .. "]}" end,
    admission = function()
        return "/v1/admission", '{"node": ' .. node("n", 16) .. ', "tasks": [' .. task(0) .. "]}"
    end,
    placement = function()
        local nodes = {}
        for place = 1, 10 do
            nodes[place] = node(place, 8)
        end
        return "/v1/placement",
               '{"nodes": [' .. table.concat(nodes, ",") .. '], "tasks": [' .. task(0) .. "]}"
    end,
}

local question

function init(arguments)
    math.randomseed(os.time())
    question = kinds[arguments[1]]
end

function request()
    local path, body = question()
    return wrk.format("POST", path, nil, body)
end

function done(summary, latency)
    local errors = summary.errors
    print(string.format('{"rate": %f, "late": %f, "failed": %d}',
                        summary.requests / summary.duration * 1e6, latency:percentile(99) / 1e3,
                        errors.status + errors.connect + errors.read + errors.write + errors.timeout))
end
