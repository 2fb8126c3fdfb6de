def english(messages):
    return [message.say("en") for message in messages]
