// The page's own labels. What the engine says comes from its catalogue, `src/speech/ru.json`.

import type { Language } from "./protocol.ts";
import { stored } from "./store.ts";

const TEXT = {
  tagline: ["How Trino 481 joins tables", "Как Trino 481 соединяет таблицы"],
  lab: ["Lab", "Лаборатория"],
  lessons: ["Lessons", "Уроки"],
  language: ["Language", "Язык"],
  loadFailed: ["The engine could not be loaded", "Не удалось загрузить движок"],
  running: ["Running", "Выполняется"],
  cancel: ["Cancel", "Отменить"],
  cancelled: ["Cancelled. Your tables and settings are kept.", "Отменено. Таблицы и настройки сохранены."],
  crashed: [
    "The statement needed more memory or stack than this tab has. The engine has been started again",
    "Команде не хватило памяти или стека этой вкладки. Движок запущен заново",
  ],
  editor: ["SQL editor", "Редактор SQL"],
  run: ["Run", "Выполнить"],
  keys: ["Ctrl+Enter runs, Ctrl+Space completes", "Ctrl+Enter — выполнить, Ctrl+Пробел — дополнить"],
  results: ["Results", "Результаты"],
  rows: ["Rows", "Строк"],
  shown: ["shown", "показано"],
  line: ["line", "строка"],
  share: ["Link", "Ссылка"],
  shareNote: [
    "This link carries the script and the four settings. It runs nothing until it is told to.",
    "В ссылке — скрипт и четыре настройки. Сама по себе она ничего не запускает.",
  ],
  linked: [
    "A link has brought the script below, with these settings. Nothing has run yet.",
    "Скрипт ниже и эти настройки пришли по ссылке. Пока ничего не выполнено.",
  ],
  linkRun: ["Apply and run", "Применить и выполнить"],
  linkDiscard: ["Discard", "Отказаться"],
  linkTooNew: ["This link needs a newer joinlab.", "Для этой ссылки нужна более новая версия joinlab."],
  paste: ["Paste a plan", "Вставить план"],
  pasteNote: [
    "A plan or an error that Trino printed, or its SHOW CREATE TABLE and SHOW STATS. It stays on this computer.",
    "План или ошибка из Trino либо вывод SHOW CREATE TABLE и SHOW STATS. Текст не покидает этот компьютер.",
  ],
  openFile: ["Open a file", "Открыть файл"],
  fileNote: [
    "What is in this file? It stays on this computer.",
    "Что в этом файле? Он не покидает этот компьютер.",
  ],
  fileTooLarge: ["The page takes files of up to 200MB.", "Страница принимает файлы до 200MB."],
  diagnose: ["A plan or an error: DIAGNOSE", "План или ошибка: DIAGNOSE"],
  importTables: ["DDL and statistics: IMPORT", "DDL и статистика: IMPORT"],
  load: ["CSV or Parquet: LOAD", "CSV или Parquet: LOAD"],
  asScript: ["A script: into the editor", "Скрипт: в редактор"],
  close: ["Close", "Закрыть"],
  tables: ["Tables and their statistics", "Таблицы и их статистика"],
  history: ["History", "История"],
  noHistory: ["Nothing has been run yet.", "Пока ничего не выполнялось."],
  picture: ["The join on the cluster", "Соединение на кластере"],
  noPicture: ["Run a query to see it here.", "Выполните запрос, и он появится здесь."],
  distribution: ["Distribution", "Распределение"],
  workers: ["Workers", "Воркеры"],
  broadcastLimit: ["Broadcast limit", "Порог рассылки"],
  memoryLimit: ["Memory of a worker", "Память воркера"],
  dropStatistics: ["Drop statistics", "Удалить статистику"],
  measure: ["Run it for real figures", "Выполнить и измерить"],
  allLessons: ["All lessons", "Все уроки"],
  openLesson: ["Open a teacher's lesson", "Открыть урок преподавателя"],
  begun: ["begun", "начат"],
  solved: ["solved", "решено"],
  startOver: ["Start over", "Начать заново"],
  next: ["Go on", "Дальше"],
  runAgain: ["Show the result", "Показать результат"],
  ownSql: ["Try SQL of your own here", "Попробовать здесь свой SQL"],
  goal: ["Give the same rows, with", "Получите те же строки при условии"],
  check: ["Run and check", "Выполнить и проверить"],
  hint: ["Hint", "Подсказка"],
  solution: ["Solution", "Решение"],
  passed: ["The task is solved.", "Задание решено."],
  notYet: ["Not yet.", "Пока нет."],
  download: ["Save my answers", "Сохранить мои ответы"],
  end: ["That is the whole lesson.", "Урок окончен."],
} satisfies Record<string, [english: string, russian: string]>;

export function language(): Language {
  return stored().language ?? (navigator.language.startsWith("ru") ? "ru" : "en");
}

export type Label = keyof typeof TEXT;

export function t(label: Label): string {
  return TEXT[label][language() === "ru" ? 1 : 0];
}
