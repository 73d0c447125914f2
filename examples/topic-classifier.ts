// prompt | model | parser, with the parser's format instructions in the prompt.
import { chatModel, StructuredOutputParser } from 'cuecard';
import { ChatPromptTemplate } from 'cuecard/template';
import { scriptedModel } from 'cuecard/testing';
import { z } from 'zod';

// Set CUECARD_MODEL, as in openai/gpt-5.6, for a real model. These scripted replies stand in for one.
const model = process.env.CUECARD_MODEL ?? scriptedModel(['```json\n{"topic": "Weather"}\n```', "{topic: 'USA'}"]);

const parser = StructuredOutputParser.fromSchema(z.object({ topic: z.enum(['USA', 'Weather', 'Not Related']) }));

const prompt = ChatPromptTemplate.fromMessages([
  ['system', "Name the topic of the user's question.\n{format}"],
  ['user', '{question}'],
]).partial({ format: parser.getFormatInstructions() });

const classify = prompt.pipe(chatModel(model)).pipe(parser);

for (const question of ['Will it rain tomorrow?', 'How many senators does Ohio have?']) {
  const { topic } = await classify.invoke({ question });
  console.log(`${topic}: ${question}`);
}
