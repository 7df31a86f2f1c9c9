#!/bin/sh
# Keeps the file tools away from .env. For any other file it prints nothing, since {} would block the tool.
if grep -Eq '"(TargetFile|Path)":"([^"]*/)?\.env"'; then
    echo '{"decision":"deny","reason":".env is protected"}'
fi
