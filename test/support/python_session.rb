# frozen_string_literal: true

require "json"

# One Python for a whole test file. PYTHON names it. A library that it lacks skips the test, or with
# CUMO_TEST_PEERS=1 fails it.
module PythonSession
  SERVER = <<~PYTHON
    import json, sys, traceback
    for line in sys.stdin:
        code, names = json.loads(line)
        try:
            exec(code, names)
            reply = json.dumps({"result": names.get("result")})
        except ModuleNotFoundError as error:
            reply = json.dumps({"absent": str(error)})
        except Exception:
            reply = json.dumps({"error": traceback.format_exc()})
        print(reply, flush=True)
  PYTHON

  def self.ask(request)
    @pipe ||= IO.popen([ENV.fetch("PYTHON", "python3"), "-B", "-c", SERVER], "r+:UTF-8")
    @pipe.puts(JSON.generate(request))
    JSON.parse(@pipe.readline, allow_nan: true)
  rescue Errno::ENOENT => e
    { "absent" => e.message }
  end

  # Runs +code+ with the keywords as its variables, and gives what it leaves in +result+.
  def python(code, **variables)
    reply = PythonSession.ask([code, variables])
    omit("needs Python's libraries: #{reply["absent"]}") if reply["absent"] && !switch_on?("CUMO_TEST_PEERS")
    reply.fetch("result") { flunk(reply["absent"] || reply["error"]) }
  end
end
