#![no_main]

segue_fuzz::reader!("cline", "extension", File("api_conversation_history.json"));
